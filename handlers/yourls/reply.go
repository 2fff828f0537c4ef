package yourls

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"net/http"
	"regexp"

	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/respond"
)

// reply is an answer in no format yet.
type reply struct {
	status int
	simple string
	fields fields
}

// fields keep their order, which is the rank in a list of links.
type fields []field

type field struct {
	name  string
	value any
}

func (all fields) MarshalJSON() ([]byte, error) {
	var members [][]byte
	for _, f := range all {
		value, err := json.Marshal(f.value)
		if err != nil {
			return nil, err
		}
		members = append(members, append([]byte(`"`+f.name+`":`), value...))
	}
	return []byte("{" + string(bytes.Join(members, []byte(","))) + "}"), nil
}

func (all fields) MarshalXML(e *xml.Encoder, start xml.StartElement) error {
	err := e.EncodeToken(start)
	for _, f := range all {
		err = cmp.Or(err, e.EncodeElement(f.value, xml.StartElement{Name: xml.Name{Local: f.name}}))
	}
	return cmp.Or(err, e.EncodeToken(start.End()))
}

// A callback is run as a script, so it can only be a name.
var functionName = regexp.MustCompile(`^[A-Za-z_$][\w$.]{0,127}$`)

func (r reply) send(c *fiber.Ctx) error {
	format, callback := cmp.Or(parameter(c, "format"), "xml"), cmp.Or(parameter(c, "callback"), parameter(c, "jsonp"))
	if callback != "" && !functionName.MatchString(callback) {
		format, callback, r = "json", "", failure(http.StatusBadRequest, "The callback must be the name of a function")
	}
	if callback != "" {
		r.fields = append(r.fields, field{"callback", callback})
	}
	c.Status(r.status)
	switch format {
	case "xml":
		content := bytes.NewBufferString(xml.Header)
		if err := xml.NewEncoder(content).EncodeElement(r.fields, xml.StartElement{Name: xml.Name{Local: "root"}}); err != nil {
			return err
		}
		return respond.File(c, "", fiber.MIMEApplicationXMLCharsetUTF8, content.Bytes())
	case "json", "jsonp":
		content, err := json.Marshal(r.fields)
		if err != nil {
			return err
		} else if format == "jsonp" {
			return respond.File(c, "", "application/javascript; charset=utf-8", []byte(callback+"("+string(content)+")"))
		}
		return respond.File(c, "", fiber.MIMEApplicationJSONCharsetUTF8, content)
	}
	return respond.File(c, "", fiber.MIMETextPlainCharsetUTF8, []byte(r.simple))
}
