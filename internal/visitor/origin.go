package visitor

import (
	"strings"

	"golang.org/x/net/publicsuffix"
)

// ReferrerHost reduces a Referer header to its host, or an Android app's
// package name. Its path may be private, and browsers rarely send it.
func ReferrerHost(header string) string {
	_, rest, found := strings.Cut(header, "://")
	if !found {
		return ""
	}
	host := rest[:strings.IndexAny(rest+"/", "/?#")]
	host = host[strings.LastIndexByte(host, '@')+1:]
	host, _, _ = strings.Cut(host, ":")
	host = strings.TrimPrefix(strings.TrimRight(strings.ToLower(host), "."), "www.")
	if strings.ContainsFunc(host, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '.' && r != '-' && r != '_'
	}) {
		return ""
	}
	return host
}

// networks folds the hosts and Android packages of one service into its name.
// A host's subdomains go with it, unless they are listed themselves.
var networks = map[string]string{
	"t.co": "X", "x.com": "X", "twitter.com": "X", "com.twitter.android": "X",
	"facebook.com": "Facebook", "fb.me": "Facebook", "com.facebook.katana": "Facebook",
	"messenger.com": "Messenger", "com.facebook.orca": "Messenger",
	"instagram.com": "Instagram", "com.instagram.android": "Instagram",
	"threads.net": "Threads", "threads.com": "Threads",
	"linkedin.com": "LinkedIn", "lnkd.in": "LinkedIn", "com.linkedin.android": "LinkedIn",
	"whatsapp.com": "WhatsApp", "wa.me": "WhatsApp", "wl.co": "WhatsApp", "com.whatsapp": "WhatsApp", "com.whatsapp.w4b": "WhatsApp",
	"t.me": "Telegram", "telegram.org": "Telegram", "org.telegram.messenger": "Telegram", "org.telegram.messenger.web": "Telegram",
	"slack.com": "Slack", "slack-redir.net": "Slack", "com.slack": "Slack",
	"discord.com": "Discord", "com.discord": "Discord",
	"teams.microsoft.com": "Teams", "teams.cdn.office.net": "Teams", "com.microsoft.teams": "Teams",
	"reddit.com": "Reddit", "com.reddit.frontpage": "Reddit",
	"youtube.com": "YouTube", "youtu.be": "YouTube", "com.google.android.youtube": "YouTube",
	"tiktok.com": "TikTok", "com.zhiliaoapp.musically": "TikTok",
	"pinterest.com": "Pinterest", "pin.it": "Pinterest", "com.pinterest": "Pinterest",
	"snapchat.com": "Snapchat", "com.snapchat.android": "Snapchat",
	"line.me": "LINE", "jp.naver.line.android": "LINE",
	"com.tencent.mm": "WeChat", "org.thoughtcrime.securesms": "Signal",
	"com.google.android.apps.messaging": "Google Messages",
	"bsky.app":                          "Bluesky", "news.ycombinator.com": "Hacker News",
	"mail.google.com": "Gmail", "com.google.android.gm": "Gmail",
	"outlook.live.com": "Outlook", "outlook.office.com": "Outlook", "outlook.office365.com": "Outlook", "com.microsoft.office.outlook": "Outlook",
	"com.google.android.googlequicksearchbox": "Google", "bing.com": "Bing", "duckduckgo.com": "DuckDuckGo",
}

// Source names where a click came from: the app that it was opened in, else
// the referrer's network, else the referrer. "" is direct.
func Source(app, referrerHost string) string {
	if app != "" {
		return app
	}
	for host, more := referrerHost, referrerHost != ""; more; _, host, more = strings.Cut(host, ".") {
		if network := networks[host]; network != "" {
			return network
		}
	}
	if suffix, isGoogle := strings.CutPrefix(referrerHost, "google."); isGoogle {
		if public, _ := publicsuffix.PublicSuffix(referrerHost); public == suffix {
			return "Google"
		}
	}
	return referrerHost
}

// Language returns the first language in an Accept-Language header, without
// its region, or "" when there is none. It shares no memory with header.
func Language(header string) string {
	header = strings.TrimSpace(header)
	tag := strings.ToLower(header[:strings.IndexAny(header+",", ",;-_ ")])
	if len(tag) < 2 || len(tag) > 3 || strings.ContainsFunc(tag, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return ""
	}
	return strings.Clone(tag)
}
