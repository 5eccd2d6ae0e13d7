package dataset

import (
	"regexp"
	"slices"
	"strings"

	"reprise/manifests"
)

var serviceKeys = []string{"name", "command", "ready", "hosts"}

var (
	serviceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	hostName    = regexp.MustCompile(`^([a-z0-9][a-z0-9-]{0,62}\.)*[a-z][a-z0-9-]{0,62}$`)
)

func readServices(m *mapping) []manifests.Service {
	var services []manifests.Service
	for _, node := range m.items("services", "services") {
		sm := newMapping(m.at.file, node, serviceKeys, m.used)
		s := readService(sm)
		if slices.ContainsFunc(services, func(other manifests.Service) bool { return other.Name == s.Name }) {
			sm.failf("name", "another service is called %s", s.Name)
		}
		if m.fail(sm.err); m.err != nil {
			return nil
		}
		services = append(services, s)
	}
	return services
}

func readService(m *mapping) manifests.Service {
	for _, key := range []string{"name", "command", "ready"} {
		if !m.has(key) {
			m.failf(key, "missing from a service")
		}
	}
	s := manifests.Service{Name: m.text("name", ""), Command: m.text("command", ""), Ready: m.text("ready", "")}
	if !serviceName.MatchString(s.Name) {
		m.failf("name", "want up to 64 letters, digits and . _ -, found %.80q", s.Name)
	}
	for _, node := range m.items("hosts", "host names") {
		host := strings.ToLower(m.scalar("hosts", resolve(node), position{file: m.at.file, line: node.Line}))
		if !hostName.MatchString(host) {
			m.failf("hosts", "want a host name with no scheme or port, found %.80q", host)
		}
		s.Hosts = append(s.Hosts, host)
	}
	return s
}
