package secret

import (
	"slices"
	"strings"

	"github.com/perfkit/perfkit/internal/lazy"
)

var (
	nameWord   = lazy.Regexp(`[A-Z]?[a-z]+|[A-Z]+`)
	secretWord = lazy.Regexp(`(?i)(passw(or)?d|passphrase|secret|token|credentials?|authorization|cookie|sshpass|` +
		`(api|access|secret|private|account|license)key)$|^(key|pass|pwd?|auth|pat|jwt|bearer|sig|signature|dsn)$`)
	// A name that ends in one of these words is about a secret, or about another kind of key or token.
	aboutWord = lazy.Regexp(`(?i)^(file|path|dir|sock|stdin|url|name|type|mode|size|len|length|bits|count|limit|error)$`)
	// A switch, a placeholder, a reference to a variable and a stand-in tell nothing.
	emptyValue = lazy.Regexp(`^((?i:true|false|yes|no|on|off|none|null)|\{\w+\}|\$[A-Z_][A-Z\d_]*|\$[{(].*|\*\*\*|)$`)
	// A small number is a setting, as in --key 2 or --max-token 512.
	smallNumber = lazy.Regexp(`^[\d,]{1,4}$`)

	// A name, and what leads from it to its value: in a command, a header, JSON or a printed list of words.
	namedValue = lazy.Regexp(`(?i)(\b(?:ENV|ARG) +|-*)([a-z][\w.-]*)` +
		`(?:(\\?["']?(?:=|[ \t]+=[ \t]*|:[ \t]*))|["']?,?[ \t]+)`)
	scheme = lazy.Regexp(`^(?i:basic|bearer|digest|token|negotiate|apikey) +`)
	// The one group that matches is the secret.
	unnamedValue = lazy.Regexp(`://[^\s/:@]*:([^\s/]+)@` +
		`|https?://([^\s/:@]{16,})@` +
		`|\s(?:-u|--user|--proxy-user)[ =]?["']?[^\s:"']*[^\s\d:"'][^\s:"']*:([^\s"']+)` +
		`|\b(?:sshpass +-p *|(?:mysql|mariadb)\w* (?:[^\n|;]* )?-p|redis-\w+ (?:[^\n|;]* )?-a +)["']?([^\s"']+)` +
		`|\bBearer +([\w.~+/=-]{8,})` +
		`|\b((?:gh[pousr]_|github_pat_|glpat-|hf_|sk-|xox[a-z]-)[\w-]{24,}|A[KS]IA[A-Z\d]{16}|eyJ[\w-]+\.eyJ[\w.-]+)`)
)

// nestedQuote is how a shell writes a single quote inside single quotes.
const nestedQuote = `'\''`

// isSecret reports whether a flag, variable or header of that name and value looks like a secret.
func isSecret(name, value string) bool {
	words := nameWord().FindAllString(name, -1)
	if !slices.ContainsFunc(words, secretWord().MatchString) || aboutWord().MatchString(words[len(words)-1]) {
		return false
	}
	isFolder := name == "PWD" && strings.HasPrefix(value, "/")
	isSetting := smallNumber().MatchString(value) && !strings.Contains(strings.ToLower(name), "passw")
	return !isFolder && !isSetting && !emptyValue().MatchString(value)
}

// takesSecret reports whether a word is a flag, and the next its secret value.
func takesSecret(flag, next string) bool {
	isFlag := strings.HasPrefix(flag, "-") && !strings.ContainsAny(flag, "= ")
	return isFlag && !strings.HasPrefix(next, "-") && isSecret(flag, next)
}

// byForm finds the secrets that the text around them gives away.
func byForm(text string) (found []span) {
	for _, match := range namedValue().FindAllStringSubmatchIndex(text, -1) {
		if value, ok := secretAfter(text, match); ok {
			found = append(found, value)
		}
	}
	for _, match := range unnamedValue().FindAllStringSubmatchIndex(text, -1) {
		for group := range slices.Chunk(match[2:], 2) {
			if group[0] >= 0 && !emptyValue().MatchString(text[group[0]:group[1]]) {
				found = append(found, span{group[0], group[1], hidden})
			}
		}
	}
	return found
}

// secretAfter returns the value that follows a match of namedValue, if it is a secret.
func secretAfter(text string, match []int) (span, bool) {
	before, lead, name, start := text[:match[0]], text[match[2]:match[3]], text[match[4]:match[5]], match[1]
	link, rest, words := text[match[5]:start], text[start:], nameWord().FindAllString(name, -1)
	isHeader := strings.Contains(link, ":")
	switch {
	case !slices.ContainsFunc(words, secretWord().MatchString),
		match[6] < 0 && (lead == "" || strings.HasPrefix(rest, "-")),
		// Such as auth.go:12, or token::parse.
		isHeader && (!secretWord().MatchString(words[len(words)-1]) || strings.HasPrefix(rest, ":")):
		return span{}, false
	}
	rest, _, _ = strings.Cut(rest, "\n")
	value := ""
	opening, enclosing := quoteAt(rest, strings.HasPrefix), quoteAt(before, strings.HasSuffix)
	startsScript := strings.HasSuffix(before, "c "+enclosing) && lead == "" && !isHeader // sh -c 'KEY=x ./f'
	switch last := strings.ToLower(words[len(words)-1]); {
	case opening != "":
		start, value = start+len(opening), untilQuote(rest[len(opening):], opening)
	case enclosing != "" && !strings.ContainsAny(link, `"'`) && !startsScript:
		value = untilQuote(rest, enclosing)
	case isHeader && (last == "authorization" || last == "cookie"):
		value = until(rest, "\r'")
	case strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&"):
		value = until(rest, " \t\r\"'&")
	default:
		value = strings.TrimRight(until(rest, " \t\r\"'"), `,;\`)
	}
	skipped := len(scheme().FindString(value))
	return span{start + skipped, start + len(value), hidden}, isSecret(name, value[skipped:])
}

func quoteAt(text string, has func(text, quote string) bool) string {
	for _, quote := range []string{nestedQuote, `\"`, `"`, `'`} {
		if has(text, quote) {
			return quote
		}
	}
	return ""
}

// untilQuote returns text up to the quote that closes it.
func untilQuote(text, quote string) string {
	escaped := map[string]string{`'`: nestedQuote, `"`: `\"`}[quote]
	for i := 0; i < len(text); i++ {
		if escaped != "" && strings.HasPrefix(text[i:], escaped) {
			i += len(escaped) - 1
		} else if strings.HasPrefix(text[i:], quote) {
			return text[:i]
		}
	}
	return text
}

func until(text, ends string) string {
	if i := strings.IndexAny(text, ends); i >= 0 {
		return text[:i]
	}
	return text
}
