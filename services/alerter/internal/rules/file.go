// Package rules reads the file of alert rules and their receivers.
package rules

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"plumbline/internal/yamlfile"
	"plumbline/services/alerter/internal/notify"
)

// File is what the user wrote, with the defaults filled in and the secrets read.
type File struct {
	// Dashboard is its URL with no final slash, or empty.
	Dashboard string
	// Interval is the time between two checks.
	Interval time.Duration
	// BlindAfter is how long checks may fail before that is an alert itself.
	BlindAfter time.Duration
	Receivers  []*notify.Receiver
	Rules      []*Rule
}

// Load names the line of the first mistake. No error repeats a secret.
func Load(path string) (*File, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the alert rules: %w", err)
	}
	bodies, err := yamlfile.Parse(path, source)
	if err != nil {
		return nil, err
	}
	if len(bodies) != 1 {
		return nil, fmt.Errorf(`%s:1: expected one YAML document with the key "rules", found %d`, path, len(bodies))
	}
	f := &File{Interval: 15 * time.Second, BlindAfter: 2 * time.Minute}
	if err := f.read(bodies[0], filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return f, nil
}

func (f *File) read(body ast.Node, dir string) error {
	receivers, rules := map[string]bool{}, map[string]bool{CannotCheck: true}
	err := fields{
		"dashboard":   scalar(f.setDashboard),
		"interval":    duration(&f.Interval, 100*time.Millisecond),
		"blind_after": duration(&f.BlindAfter, 0),
		"rules":       alreadyRead, // Below, once the receivers are known.
		"receivers": list(func(node ast.Node) error {
			receiver, err := readReceiver(node, dir, receivers)
			f.Receivers = append(f.Receivers, receiver)
			return err
		}),
	}.read(body, "the file", "rules")
	if err != nil {
		return err
	}
	entry := lookUp(body, "rules")
	err = list(func(node ast.Node) error {
		rule, err := f.readRule(node, rules)
		f.Rules = append(f.Rules, rule)
		return err
	})(entry.Value)
	if err == nil && len(f.Rules) == 0 {
		err = errors.New("expected at least one")
	}
	return locate(entry, err)
}

// ReceiverNames lists them all.
func (f *File) ReceiverNames() (names []string) {
	for _, receiver := range f.Receivers {
		names = append(names, receiver.Name)
	}
	return names
}

func (f *File) setDashboard(text string) error {
	address, err := parseURL(text)
	if err != nil {
		return err
	}
	if address.User != nil || strings.ContainsAny(text, "?#|") {
		return errors.New("expected an address with no password and no query, since it goes into every notice")
	}
	f.Dashboard = strings.TrimRight(address.String(), "/")
	return nil
}

func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, errors.New("expected a URL that starts with http:// or https://")
	}
	return address, nil
}
