package llm

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
)

// shortestSecret keeps stand-ins such as "none" or "ollama" from being blanked out of code.
const shortestSecret = 8

// Redactor returns what blanks out the values of the environment variables that are named like
// keys, and of the one that o names.
func Redactor(o Options) *strings.Replacer {
	named := regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD|PASSWD)S?($|_)`)
	var secrets []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); len(value) >= shortestSecret && (name == o.KeyEnv || named.MatchString(name)) {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may begin another
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, blank)
	}
	return strings.NewReplacer(pairs...)
}

const blank = "[redacted]"

// quote makes one short line of what a provider said in failing. It is redacted before it is
// cut, which could otherwise leave the first half of a key.
func quote(redactor *strings.Replacer, said string) error {
	const most = 400
	line := []rune(strings.Join(strings.FieldsFunc(redactor.Replace(said), func(r rune) bool { return r <= ' ' }), " "))
	if len(line) > most {
		line = slices.Concat(line[:most/2], []rune(" ... "), line[len(line)-most/2:])
	}
	return errors.New(string(line))
}
