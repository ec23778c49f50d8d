package cli

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"plumbline/pkg/bus"
)

// config is what the user can set by flag, by PLUMBLINE_* variable or in the YAML file.
type config struct {
	// Pipeline is empty when the user named none.
	Pipeline    string
	Data        string
	Listen      string
	NATSListen  string
	Bus         string
	ClickHouse  string
	TopicPrefix string
	Retention   string
}

// setting declares one field of config. Its flag and its variable are named after its key.
type setting struct {
	key      string
	value    *string
	fallback string
	usage    string
	check    func(string) error
}

func (s setting) flag() string     { return strings.ReplaceAll(s.key, "_", "-") }
func (s setting) variable() string { return "PLUMBLINE_" + strings.ToUpper(s.key) }

func (c *config) settings() []setting {
	return []setting{
		{"pipeline", &c.Pipeline, "", pipelineUsage(), nil},
		{"data", &c.Data, defaultDataDir(), "`DIR` for the embedded bus and store", nil},
		{"listen", &c.Listen, "127.0.0.1:8480", "`ADDRESS` of the HTTP API; port 0 picks one", checkAddress},
		{"nats_listen", &c.NATSListen, "127.0.0.1:4222", "`ADDRESS` of the embedded NATS server; port 0 picks one", checkAddress},
		{"bus", &c.Bus, "", "`URL` of your own NATS server, in place of the embedded one", checkBusURL},
		{"clickhouse", &c.ClickHouse, "", "`DSN` of your own ClickHouse server, in place of the embedded one", nil},
		{"topic_prefix", &c.TopicPrefix, bus.DefaultPrefix, "`PREFIX` of every topic's name", checkPrefix},
		{"retention", &c.Retention, "", "`AGE` at which results are deleted, such as 90d, or forever (default: as last set, at first forever)", checkRetention},
	}
}

// addConfigFlags gives a command --config and the flags with the given names, or all if none is named.
func addConfigFlags(cmd *cobra.Command, names ...string) {
	cmd.Flags().String("config", "", "YAML `FILE` of settings; flags and PLUMBLINE_* variables win over it")
	for _, s := range new(config).settings() {
		if len(names) == 0 || slices.Contains(names, s.flag()) {
			cmd.Flags().String(s.flag(), s.fallback, s.usage)
		}
	}
}

// loadConfig takes each setting from the first of the command's flags, the environment, the file
// and the defaults that has it.
func loadConfig(cmd *cobra.Command) (config, error) {
	var c config
	settings := c.settings()
	path, _ := givenValue(cmd, setting{key: "config"})
	file, err := readConfigFile(path, settings)
	if err != nil {
		return c, err
	}
	for _, s := range settings {
		value, source := givenValue(cmd, s)
		if source == "" {
			value, source = file[s.key].text, file[s.key].place
		}
		if value == "" {
			*s.value = s.fallback
			continue
		}
		if s.check != nil {
			if err := s.check(value); err != nil {
				return c, fmt.Errorf("%s: %w", source, err)
			}
		}
		*s.value = value
	}
	return c, nil
}

// givenValue returns the value of the setting's flag or variable, and the name of the one that gave it.
func givenValue(cmd *cobra.Command, s setting) (value, source string) {
	value = os.Getenv(s.variable())
	// The root command copies variables into flags, so a flag that equals its variable came from it.
	if flag := cmd.Flags().Lookup(s.flag()); flag != nil && flag.Changed && flag.Value.String() != value {
		return flag.Value.String(), "--" + s.flag()
	}
	if value != "" {
		return value, s.variable()
	}
	return "", ""
}

// defaultDataDir does not depend on the working folder, so that sql finds the data of up from anywhere.
func defaultDataDir() string {
	if dir := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "plumbline")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "plumbline")
	}
	return "plumbline-data"
}

func (c *config) busDir() string { return filepath.Join(c.Data, "bus") }

// lockPath is the file that a running up holds locked.
func (c *config) lockPath() string { return filepath.Join(c.Data, "up.lock") }

func (c *config) topics() bus.Topics { return bus.Topics{Prefix: c.TopicPrefix} }

func checkAddress(address string) error {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("%q is not a host and port, such as 127.0.0.1:8480", address)
	}
	return nil
}

// checkBusURL does not repeat the URL, which may hold a password.
func checkBusURL(url string) error {
	if !isNATSURL(url) {
		return errors.New("the bus must be a URL that starts with nats:// or tls://")
	}
	return nil
}

func isNATSURL(url string) bool {
	return strings.HasPrefix(url, "nats://") || strings.HasPrefix(url, "tls://")
}

func checkPrefix(prefix string) error { return bus.Topics{Prefix: prefix}.Validate() }

func checkRetention(age string) error {
	_, err := parseRetention(age)
	return err
}

// parseRetention reads a number of days, with or without its "d". It returns 0 for forever.
func parseRetention(age string) (time.Duration, error) {
	const maxDays = 100 * 365
	if strings.EqualFold(age, "forever") {
		return 0, nil
	}
	days, err := strconv.Atoi(strings.TrimSuffix(strings.ToLower(age), "d"))
	if err != nil || days < 0 || days > maxDays {
		return 0, fmt.Errorf("%q is neither a number of days up to %d, such as 90d, nor forever", age, maxDays)
	}
	return time.Duration(days) * 24 * time.Hour, nil
}
