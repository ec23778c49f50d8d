package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"plumbline/internal/secretfile"
	"plumbline/services/alerter/internal/notify"
)

var errInFile = errors.New("a secret does not belong in this file: write {env: VARIABLE} or {file: PATH}")

func readReceiver(node ast.Node, dir string, taken map[string]bool) (*notify.Receiver, error) {
	r := new(notify.Receiver)
	if err := readType(node, "a receiver", &r.Format, notify.Webhook, notify.Slack, notify.Alertmanager); err != nil {
		return nil, err
	}
	setURL := func(text string) (err error) {
		r.URL, err = parseURL(text)
		return err
	}
	keys, required := fields{"type": alreadyRead, "name": name(&r.Name, taken)}, []string{"name", "url"}
	keys["url"] = func(node ast.Node) error {
		if node.Type() == ast.MappingType || r.Format == notify.Slack {
			return secret(dir, setURL)(node)
		}
		err := scalar(setURL)(node)
		if err == nil && r.URL.User != nil {
			return errInFile
		}
		return err
	}
	if r.Format != notify.Slack {
		keys["token"] = secret(dir, func(text string) error {
			if r.Token = text; strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c > '~' }) {
				return errors.New("expected the token alone, in ASCII and with no spaces")
			}
			return nil
		})
	}
	if r.Format == notify.Webhook {
		keys["secret"], required = secret(dir, r.AddSecrets), append(required, "secret")
	}
	return r, keys.read(node, "a receiver of type "+r.Format, required...)
}

var variablePattern = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

// secret reads {env: VARIABLE} or {file: PATH}. It allows for the secret itself having been pasted as either.
func secret(dir string, use func(string) error) field {
	return func(node ast.Node) error {
		if given, _ := entries(node); len(given) != 1 || lookUp(node, "env") == nil && lookUp(node, "file") == nil {
			return errInFile
		}
		var value string
		err := fields{
			"env": scalar(func(variable string) error {
				if value = os.Getenv(variable); strings.TrimSpace(value) != "" {
					return nil
				}
				if variablePattern.MatchString(variable) {
					return fmt.Errorf("the variable %s is not set", variable)
				}
				return errors.New("expected the name of a variable that is set")
			}),
			"file": scalar(func(path string) (err error) {
				if !filepath.IsAbs(path) {
					path = filepath.Join(dir, path)
				}
				value, err = secretfile.Read(path)
				if failed, ok := errors.AsType[*fs.PathError](err); ok {
					return failed.Err
				}
				return err
			}),
		}.read(node, "a secret")
		if value = strings.TrimSpace(value); err != nil || value == "" {
			return cmp.Or(err, errors.New("the file is blank"))
		}
		return use(value)
	}
}
