# The image is the one that languages.sh builds: pass it with --image.
version: 1
image: oci:languages
junit: report.xml
instances:
  - id: go-uuid
    repository: /uuid
    command: CGO_ENABLED=0 gotestsum --format standard-verbose --junitfile report.xml
    fail_to_pass: ["github.com/google/uuid::TestRandomUUID", "github.com/google/uuid::TestVersion1"]
    pass_to_pass: ["github.com/google/uuid::TestClockSeq", "github.com/google/uuid::TestMD5", "github.com/google/uuid::TestJSON"]
    gold_patch: |
      --- a/uuid.go
      +++ b/uuid.go
      @@ -227,3 +227,3 @@
       func (uuid UUID) Version() Version {
      -	return Version(uuid[6] >> 5)
      +	return Version(uuid[6] >> 4)
       }
  - id: node-minimist
    repository: /minimist
    command: node --test --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=report.xml test/
    fail_to_pass: ["test::/minimist/test/num.js"]
    pass_to_pass: ["test::/minimist/test/bool.js", "test::/minimist/test/parse.js"]
    gold_patch: |
      --- a/index.js
      +++ b/index.js
      @@ -14,3 +14,3 @@
       	if (typeof x === 'number') { return true; }
      -	if ((/^0x[0-9]+$/i).test(x)) { return true; }
      +	if ((/^0x[0-9a-f]+$/i).test(x)) { return true; }
       	return (/^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(e[-+]?\d+)?$/).test(x);
