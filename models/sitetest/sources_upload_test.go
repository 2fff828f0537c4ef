package sitetest

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"mime/multipart"
	"regexp"
	"strings"
	"testing"
	"time"

	"shorthop/internal/testkit"
	"shorthop/models/conversions/sources"
)

// countUpload answers the question that follows an upload.
func countUpload(t *testing.T, user *testkit.Client, rows string) *testkit.Reply {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	testkit.Must(t, errors.Join(form.WriteField("rows", rows), form.Close()))
	path := conversionsPage + "/upload/count?csrf=" + user.CSRF() + "&csrf=" + rand.Text()
	return user.Do("POST", path, &body, "Content-Type", form.FormDataContentType())
}

func TestAnUploadCountsEachOrderOnceAndExplainsTheRest(t *testing.T) {
	t.Parallel()
	site, user := newSignedInSite(t)
	id := trackedClick(t, site, user, "sale")
	site.Settle()
	file := strings.NewReplacer("CLICK", id, "TODAY", time.Now().UTC().Format(time.DateOnly)).Replace(`Sales of the shop

Order ID;Name;Click ID;Customer ID;Amount (EUR);Date;Event;Sale ID
R1;;;;-10,00;;Refund;A2
A2;;;7;1.234;TODAY
A1;A buyer;CLICK;7;49,90 €;TODAY
A6;;CLICK;;5,00
A6;;CLICK;;7,00
A3;;nonsense;;5,00
A4;;CLICK;;5,00;01/02/2024
;;CLICK;;5,00
1,23E+15;;CLICK;;5,00
A5;;CLICK;;(5,00)
`)
	asked := user.UploadLarge(conversionsPage+"/upload", "sales.csv", file).Is(200).Shows(
		"Count 2 sales, 1 refund?", "3 rows to count, 0 counted before, 7 refused", "1,273.90 EUR",
		"1,234.00 EUR", "did not come from a link")
	testkit.Equal(t, "the token goes into the address", asked.Header.Get("HX-Replace-Url"), "false")
	if got := conversionsOf(user, "sale"); !strings.HasPrefix(got, "0 leads, 0 sales") {
		t.Errorf("the question counted %s", got)
	}
	rows := regexp.MustCompile(`name="rows" value="([^"]+)"`).FindStringSubmatch(asked.Body)[1]
	countUpload(t, user, rows[:len(rows)/2]).Is(422).Shows("did not arrive whole")
	countUpload(t, user, rows).Is(200).Shows(
		"3 rows counted, 0 counted before, 7 refused", "1,273.90 EUR", "2 rows have this order ID",
		"did not come from a link", "the day or the month first", "no order ID", "has rounded an ID", "cannot be negative")
	user.UploadLarge(conversionsPage+"/upload", "sales.csv", strings.Replace(file, "49,90", "59,90", 1)).
		Shows("Nothing new to count", "0 rows to count, 2 counted before, 8 refused", "counted before as 49.90 EUR")
	testkit.Equal(t, "figures", conversionsOf(user, "sale"), "0 leads, 2 sales, 127390 EUR")

	for content, problem := range map[string]string{
		"a,b\n1,2\n":                              "needs rows under the headings",
		"order,shid,amount,total\n1,2,3,4\n":      "mean the same",
		"order,shid,amount (cents)\n1,2,3\n":      "which is no currency",
		"order,shid,amount,name\n1,2,3,Ren\xe9\n": "Name its encoding",
	} {
		user.UploadLarge(conversionsPage+"/upload", "sales.csv", content).Is(422).Shows(problem)
	}
	user.UploadLarge(conversionsPage+"/upload", "sales.csv", "order,shid,amount (EUR)\nB1,"+id+",49,90\n").Shows("more cells than")

	t.Run("amounts", func(t *testing.T) {
		for i, c := range []struct{ cell, currency, want string }{
			{"49.9", "usd", "49.90 USD"},
			{"$1,234.50", "CAD", "1234.50 CAD"},
			{"1.234,50 €", "", "1234.50 EUR"},
			{"1\u202f234,5", "EUR", "1234.50 EUR"},
			{"CHF 1’234.50", "", "1234.50 CHF"},
			{"₹1,23,456.00", "", "123456.00 INR"},
			{"1.234.567", "IDR", "1234567.00 IDR"},
			{"49,-", "EUR", "49.00 EUR"},
			{"￥１,２００", "JPY", "1200 JPY"},
			{"0.125", "KWD", "0.125 KWD"},
			{".5", "USD", "0.50 USD"},
			{"0.30000000000000004", "USD", "0.30 USD"},
			{"19.989999999999998", "USD", "19.99 USD"},
			{"1,234", "USD", "thousands or as decimals"},
			{"1.234", "KWD", "thousands or as decimals"},
			{"12.3456", "USD", "decimal places"},
			{"12.5", "JPY", "decimal places"},
			{"$5", "", "no certain currency"},
			{"$5", "EUR", "is not in EUR"},
			{"5", "Euro", "not one currency"},
			{"5-", "EUR", "negative"},
			{"1.2k", "USD", "not an amount"},
			{"1,2,3", "USD", "not an amount"},
			{"12 34", "USD", "not an amount"},
			{"1.2E+3", "USD", "not an amount"},
			{"15%", "USD", "not an amount"},
			{"99999999999999999999", "USD", "too large"},
		} {
			content := fmt.Sprintf("order\tshid\tamount\tcurrency\n%d\t%s\t%s\t%s\n", i, id, c.cell, c.currency)
			upload := sources.Upload{Content: strings.NewReader(content), Size: int64(len(content))}
			report, err := site.Sources.PreviewUpload(t.Context(), user.Actor, upload)
			testkit.Must(t, err)
			if got := fmt.Sprint(report.Revenue, report.Refused); !strings.Contains(got, c.want) ||
				(report.Counted() == 1 && report.Revenue[0].String() != c.want) {
				t.Errorf("%s in %q: got %s, want %s", c.cell, c.currency, got, c.want)
			}
		}
	})
}
