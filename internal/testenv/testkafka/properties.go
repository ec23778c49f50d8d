package testkafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"slices"
	"strings"

	"plumbline/internal/testenv/testcert"
)

// configure picks the ports and writes server.properties.
func (b *Broker) configure(ctx context.Context) error {
	if err := os.MkdirAll(b.options.Dir, 0o700); err != nil {
		return err
	}
	type listener struct {
		name, protocol string
		address        *string
	}
	roles, listeners := "broker", []listener{{"OPEN", "PLAINTEXT", &b.Address}}
	first := cmp.Or(b.options.Join, b)
	first.nodes++
	if b.node = first.nodes; first == b {
		roles, listeners = "broker,controller", append(listeners, listener{"CONTROLLER", "PLAINTEXT", &b.controller})
	}
	var security []string
	if b.options.Secure {
		listeners = append(listeners, listener{"TLS", "SSL", &b.TLS}, listener{"MUTUAL", "SSL", &b.MutualTLS},
			listener{"SASL", "SASL_PLAINTEXT", &b.SASL}, listener{"SASLTLS", "SASL_SSL", &b.SASLOverTLS})
		var err error
		if security, err = b.securityProperties(); err != nil {
			return err
		}
	}
	var urls []string
	protocols := map[string]bool{"CONTROLLER:PLAINTEXT": true}
	for _, l := range listeners {
		// The ports stay taken until all are chosen, so that they differ.
		taken, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		defer taken.Close()
		*l.address = taken.Addr().String()
		urls, protocols[l.name+":"+l.protocol] = append(urls, l.name+"://"+*l.address), true
	}
	lines := slices.Concat([]string{
		"process.roles=" + roles, fmt.Sprint("node.id=", b.node), "controller.quorum.voters=1@" + first.controller,
		"listeners=" + strings.Join(urls, ","), "listener.security.protocol.map=" + strings.Join(slices.Sorted(maps.Keys(protocols)), ","),
		"controller.listener.names=CONTROLLER", "inter.broker.listener.name=OPEN", "log.dirs=" + b.path("data"),
		"offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1",
		"transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1", "transaction.state.log.num.partitions=1",
		"broker.session.timeout.ms=5000", "broker.heartbeat.interval.ms=500", "group.initial.rebalance.delay.ms=0", "group.min.session.timeout.ms=1000", "log.cleaner.dedupe.buffer.size=4194304",
	}, security, b.options.Properties)
	return os.WriteFile(b.path("server.properties"), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

func (b *Broker) securityProperties() (lines []string, err error) {
	if b.Certificates, err = testcert.Write(b.options.Dir); err != nil {
		return nil, err
	}
	var keystore []byte
	for _, path := range []string{b.Certificates.Server.Key, b.Certificates.Server.Cert} {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		keystore = append(keystore, data...)
	}
	lines = []string{
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + b.path("keystore.pem"),
		"ssl.truststore.type=PEM", "ssl.truststore.location=" + b.Certificates.Server.CA,
		"listener.name.mutual.ssl.client.auth=required", "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
	}
	const module = "listener.name.%s.%s.sasl.jaas.config=org.apache.kafka.common.security.%s;"
	for _, listener := range []string{"sasl", "sasltls"} {
		lines = append(lines,
			fmt.Sprintf(module, listener, "plain", fmt.Sprintf("plain.PlainLoginModule required user_%s=%q", User, Password)),
			fmt.Sprintf(module, listener, "scram-sha-256", "scram.ScramLoginModule required"),
			fmt.Sprintf(module, listener, "scram-sha-512", "scram.ScramLoginModule required"))
	}
	return lines, os.WriteFile(b.path("keystore.pem"), keystore, 0o600)
}
