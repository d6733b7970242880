module github.com/perfkit/perfkit/report/browser

go 1.26.0

replace github.com/perfkit/perfkit => ../..

require (
	github.com/chromedp/cdproto v0.160.1
	github.com/chromedp/chromedp v0.24.0
	github.com/perfkit/perfkit v0.0.0
)
