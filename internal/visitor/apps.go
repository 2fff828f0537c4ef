package visitor

import "strings"

// sign names an app by a piece of its lower-cased user agent.
type sign struct{ piece, app string }

func appOf(agent string, signs []sign) string {
	for _, s := range signs {
		if strings.Contains(agent, s.piece) {
			return s.app
		}
	}
	return ""
}

// previewFetchers fetch a link to draw its card in a chat. Order matters:
// several borrow the name of Facebook's or Twitter's fetcher.
var previewFetchers = []sign{
	{"telegrambot", "Telegram"},
	{"facebot twitterbot", "iMessage"},
	{"kakaotalk-scrap", "KakaoTalk"},
	{"line-poker", "LINE"},
	{"slackbot", "Slack"},
	{"slack-imgproxy", "Slack"},
	{"discordbot", "Discord"},
	{"skypeuripreview", "Teams"},
	{"microsoftpreview", "Teams"},
	{"linkedinbot", "LinkedIn"},
	{"snap url preview", "Snapchat"},
	{"snap-url-preview", "Snapchat"},
	{"googlemessages", "Google Messages"},
	{"mattermost-bot", "Mattermost"},
	{"zulipurlpreview", "Zulip"},
	{"synapse (bot", "Matrix"},
	{"bluesky cardyb", "Bluesky"},
	{"mastodon/", "Mastodon"},
	{"redditbot", "Reddit"},
	{"pinterestbot", "Pinterest"},
	{"vkshare", "VK"},
	{"facebookexternalhit", "Facebook"},
	{"meta-externalhit", "Facebook"},
	{"twitterbot", "X"},
	{"snapurlpreview", "Snapchat"},
	{"blueskypreview", "Bluesky"},
	{"linkpreview", "Other apps"},
	{"link preview", "Other apps"},
	{"unfurl", "Other apps"},
}

// inAppBrowsers are how people open links without leaving an app. Such apps
// send no referrer, so this is the only sign of where a click came from.
var inAppBrowsers = []sign{
	{"barcelona ", "Threads"},
	{"instagram", "Instagram"},
	{"fban/messenger", "Messenger"},
	{"fb_iab/orca", "Messenger"},
	{"fb_iab/messenger", "Messenger"},
	{"fban/", "Facebook"},
	{"fb_iab/", "Facebook"},
	{"micromessenger/", "WeChat"},
	{" line/", "LINE"},
	{"musical_ly", "TikTok"},
	{" trill_", "TikTok"},
	{"[linkedinapp]", "LinkedIn"},
	{"snapchat/", "Snapchat"},
	{"[pinterest/", "Pinterest"},
	{"telegram-android/", "Telegram"},
	{"kakaotalk", "KakaoTalk"},
	{" viber/", "Viber"},
	{" wa4a/", "WhatsApp"},
	{" waios/", "WhatsApp"},
	{"twitter for i", "X"},
	{"twitterandroid", "X"},
	{" weibo (", "Weibo"},
	{" zalo ", "Zalo"},
}
