package trial

import (
	"context"
	"path"
	"slices"

	"reprise/internal/recording"
	"reprise/internal/rootfs"
	"reprise/internal/sandbox"
)

// systemBundle is where most programs look for certificates to trust.
const systemBundle = "/etc/ssl/certs/ca-certificates.crt"

// bundleVariables name such a file, for programs that carry their own.
var bundleVariables = []string{
	"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "PIP_CERT", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
}

// trustAuthority makes the sandbox's programs accept the certificates of recorded hosts and services.
func (j *job) trustAuthority(ctx context.Context) error {
	authority, err := recording.Authority()
	if err != nil {
		return err
	}
	bundles := []string{systemBundle}
	for _, name := range bundleVariables {
		if own := rootfs.Getenv(j.env.Config, name); !path.IsAbs(own) {
			j.networkEnv = append(j.networkEnv, name+"="+systemBundle)
		} else if !slices.Contains(bundles, own) {
			bundles = append(bundles, own)
		}
	}
	for _, bundle := range bundles {
		if err := j.appendTo(ctx, bundle, "\n"+string(authority)); err != nil {
			return err
		}
	}
	return j.replaceKeystores(ctx)
}

// replaceKeystores serves Java, which reads no bundle, and prints each variable that could name a keystore.
func (j *job) replaceKeystores(ctx context.Context) error {
	keystore, err := recording.Keystore()
	if err != nil {
		return err
	}
	homes := []string{"/usr/lib/jvm/*"}
	if home := rootfs.Getenv(j.env.Config, "JAVA_HOME"); path.IsAbs(home) {
		homes = append(homes, globCharacter.ReplaceAllString(home, `\$0`))
	}
	for _, home := range homes {
		matches, err := j.box.Glob(ctx, path.Join(home, "{lib,jre/lib}/security/cacerts"))
		for i := 0; err == nil && i < len(matches); i++ {
			err = j.box.WriteFile(ctx, matches[i].Path, sandbox.File{Data: keystore, Mode: 0o644})
		}
		if err != nil && !sandbox.Refused(err) {
			return err
		}
	}
	return nil
}
