package web

import (
	"github.com/gofiber/fiber/v2"

	"shorthop/handlers/request"
	"shorthop/handlers/respond"
	"shorthop/handlers/session"
	"shorthop/models/campaigns"
	"shorthop/models/destination"
	"shorthop/models/fault"
	"shorthop/models/links"
	"shorthop/views/campaignview"
	"shorthop/views/paths"
	"shorthop/views/ui"
)

func (p Parts) campaignsPage(c *fiber.Ctx, form ui.Form) error {
	all, err := p.Links.Labels(c.UserContext(), request.Actor(c), links.Campaign)
	if err != nil {
		return err
	}
	return respond.HTML(c, campaignview.Campaigns(form, all))
}

func (p Parts) createCampaign(c *fiber.Ctx) error {
	if err := p.Limiter.Check(c); err != nil {
		return respond.Retry(c, err, p.campaignsPage)
	}
	draft := campaigns.Draft{URL: c.FormValue("longUrl"), Name: c.FormValue("name"), Domain: c.FormValue("domain"), Channels: request.Values(c)["channels"]}
	name, _, err := p.Campaigns.Create(c.UserContext(), request.Actor(c), draft)
	if err != nil {
		return respond.Retry(c, err, p.campaignsPage)
	}
	return respond.Leave(c, paths.Campaign(name))
}

func (p Parts) campaignPage(c *fiber.Ctx) error {
	all, err := p.Campaigns.Get(c.UserContext(), request.Actor(c), c.Query("name"))
	if fault.Is(err, fault.NotFound) {
		// Its links may all be archived.
		return respond.SeeOther(c, paths.With(paths.Home, map[string][]string{"campaign": {c.Query("name")}, "status": {string(links.Archived)}}))
	} else if err != nil {
		return err
	}
	if len(all) > campaigns.MaxLinks {
		return respond.SeeOther(c, paths.With(paths.Home, map[string][]string{"campaign": {c.Query("name")}})) // the list has pages
	}
	return respond.HTML(c, campaignview.Campaign(all[0].Campaign, all))
}

func (p Parts) campaignKit(c *fiber.Ctx) error {
	content, name, err := p.Campaigns.Kit(c.UserContext(), request.Actor(c), c.Query("name"))
	if err != nil {
		return err
	}
	return respond.File(c, name, "application/zip", content)
}

func utmFrom(c *fiber.Ctx) (utm destination.UTM) {
	for _, part := range utm.Parts() {
		*part.Value = c.FormValue("utm." + part.Name)
	}
	return utm
}

// builderPage keeps its fields in the URL, which is how it shows the final URL
// and loads a preset without a script.
func (p Parts) builderPage(c *fiber.Ctx, form ui.Form) error {
	presets, err := p.Campaigns.Presets(c.UserContext(), request.Actor(c))
	if err != nil {
		return err
	}
	page, utm := campaignview.BuilderPage{Form: form, Presets: presets}, utmFrom(c)
	page.Form.Values = request.Values(c)
	for _, preset := range presets {
		if ui.ID(preset.ID) == c.Query("preset") {
			utm = preset.UTM
			campaignview.FillUTM(page.Form.Values, utm)
		}
	}
	if c.FormValue("longUrl") != "" {
		place, err := p.Links.FinalURL(c.FormValue("longUrl"), utm)
		page.FinalURL, page.FinalProblem = place.URL, err
	}
	return respond.HTML(c, campaignview.Builder(page))
}

func (p Parts) createWithUTM(c *fiber.Ctx) error {
	return p.create(c, links.Draft{URL: new(c.FormValue("longUrl")), UTM: utmFrom(c)}, p.builderPage)
}

func (p Parts) savePreset(c *fiber.Ctx) error {
	preset, err := p.Campaigns.SavePreset(c.UserContext(), request.Actor(c), c.FormValue("name"), utmFrom(c))
	if err != nil {
		return respond.Retry(c, err, p.builderPage)
	}
	return session.Done(c, builderAsTyped(c), ui.Toast{Message: "Saved the preset " + preset.Name + "."})
}

func (p Parts) removePreset(c *fiber.Ctx) error {
	if err := p.Campaigns.RemovePreset(c.UserContext(), request.Actor(c), request.ID(c)); err != nil {
		return err
	}
	return session.Done(c, builderAsTyped(c), ui.Toast{Message: "Preset removed."})
}

func builderAsTyped(c *fiber.Ctx) string {
	typed := map[string][]string{"longUrl": {c.FormValue("longUrl")}, "domain": {c.FormValue("domain")}}
	campaignview.FillUTM(typed, utmFrom(c))
	return paths.With(paths.Builder, typed)
}
