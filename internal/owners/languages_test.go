package owners_test

import "testing"

const site = "env/lib/python3.9/site-packages"

func TestConda(t *testing.T) {
	const inSite = `"lib/python3.9/site-packages/`
	files{
		"env/conda-meta/history": "",
		"env/conda-meta/numpy.json": `{"name":"numpy","version":"1.26","files":["bin/f2py",` + inSite + `numpy/a.py",` +
			inSite + `numpy-1.26.dist-info/METADATA",` + inSite + `numpy-1.26.dist-info/RECORD"]}`,
		site + "/numpy-1.26.dist-info/METADATA": "Name: numpy\nVersion: 1.26\n",
		site + "/numpy-1.26.dist-info/RECORD":   "numpy/a.py,,\n",

		// pip has upgraded six since, and conda's record still lists the file.
		"env/conda-meta/six.json":             `{"name":"six","version":"1.15","files":[` + inSite + `six.py"]}`,
		site + "/six-1.16.dist-info/METADATA": "Name: six\nVersion: 1.16\n",
		site + "/six-1.16.dist-info/RECORD":   "six.py,,\n",

		"base/conda-meta/numpy.json":             `{"name":"numpy","version":"1.26","files":["bin/f2py"]}`,
		"base/pkgs/numpy-1.26-0/info/index.json": `{"name":"numpy","version":"1.26"}`,

		"env/bin/f2py": "", site + "/numpy/a.py": "", site + "/numpy/__pycache__/a.cpython-39.pyc": "", site + "/six.py": "",
		"base/bin/f2py": "", "base/pkgs/numpy-1.26-0/bin/f2py": "", "base/pkgs/numpy-1.26-0.conda": "", "base/pkgs/urls.txt": "",
	}.want(t, map[string][]string{
		"conda numpy 1.26 /env":          {"env/bin/f2py", site + "/numpy", site + "/numpy/a.py", site + "/numpy-1.26.dist-info/RECORD", "env/conda-meta/numpy.json"},
		"conda numpy 1.26 /env bytecode": {site + "/numpy/__pycache__", site + "/numpy/__pycache__/a.cpython-39.pyc"},
		"pip six 1.16 /" + site:          {site + "/six.py"},
		"conda numpy 1.26 /base":         {"base/bin/f2py"},
		"conda numpy 1.26 /base/pkgs":    {"base/pkgs/numpy-1.26-0/bin/f2py", "base/pkgs/numpy-1.26-0.conda"},
		"rest /env":                      {"env/conda-meta/history", site},
		"rest /base":                     {"base/pkgs/urls.txt"},
	})
}

func TestPip(t *testing.T) {
	files{
		site + "/Zope_Event-4.dist-info/METADATA":  "Metadata-Version: 2.1\r\nName: Zope_.Event\r\nVersion: 4\r\n\r\nVersion: in the text\r\n",
		site + "/Zope_Event-4.dist-info/RECORD":    "zope/e.py,sha256=x,1\r\n\"zope/a,b\",,\r\n../../../bin/event,,\r\n/etc/event,,\r\nzope/gone,,\r\n",
		site + "/Zope_Event-4.dist-info/INSTALLER": "pip",
		site + "/old.egg-info/PKG-INFO":            "Name: old\nVersion: 0.1\n",
		site + "/old.egg-info/installed-files.txt": "../old.py\n../old,data\n./\n",
		site + "/older-1.egg/EGG-INFO/PKG-INFO":    "Name: older\nVersion: 1\n",

		site + "/tools-70.dist-info/METADATA":             "Name: tools\nVersion: 70\n",
		site + "/tools-70.dist-info/RECORD":               "tools/vendor/x.py,,\ntools/vendor/x-1.dist-info/METADATA,,\ntools/vendor/x-1.dist-info/RECORD,,\n",
		site + "/tools/vendor/x-1.dist-info/METADATA":     "Name: x\nVersion: 1\n",
		site + "/tools/vendor/x-1.dist-info/RECORD":       "x.py,,\n",
		"testbed/fixture-1.dist-info/METADATA":            "Name: fixture\nVersion: 1\n",
		"testbed/fixture-1.dist-info/RECORD":              "setup.py,,\n",
		"testbed/venv/site-packages/v.dist-info/METADATA": "Name: v\nVersion: 2\n",
		"testbed/venv/site-packages/v.dist-info/RECORD":   "v.py,,\n",

		site + "/zope/e.py": "", site + "/zope/a,b": "", "env/bin/event": "", "etc/event": "", site + "/tools/vendor/x.py": "",
		site + "/old.py": "", site + "/old.pyc": "", site + "/old,data": "", site + "/older-1.egg/older.py": "", site + "/orphan.pyc": "",
		"testbed/setup.py": "", "testbed/__pycache__/setup.cpython-39.pyc": "", "testbed/venv/site-packages/v.py": "",
	}.want(t, map[string][]string{
		"pip zope-event 4 /" + site:           {site + "/zope/e.py", site + "/zope/a,b", "env/bin/event", "etc/event", site + "/Zope_Event-4.dist-info/INSTALLER"},
		"pip old 0.1 /" + site:                {site + "/old.py", site + "/old,data"},
		"pip old 0.1 /" + site + " bytecode":  {site + "/old.pyc"},
		"pip older 1 /" + site:                {site + "/older-1.egg/older.py"},
		"pip tools 70 /" + site:               {site + "/tools/vendor/x.py", site + "/tools/vendor/x-1.dist-info"},
		"pip v 2 /testbed/venv/site-packages": {"testbed/venv/site-packages/v.py"},
		"checkout testbed":                    {"testbed/setup.py", "testbed/fixture-1.dist-info/RECORD", "testbed/__pycache__/setup.cpython-39.pyc"},
		"rest /env":                           {site + "/orphan.pyc"},
	})
}

func TestNpm(t *testing.T) {
	const modules = "testbed/node_modules"
	files{
		"testbed/package.json":                        `{"name":"project","version":"0"}`,
		modules + "/a/package.json":                   `{"name":"a","version":"1"}`,
		modules + "/a/test/package.json":              `{"name":"fixture","version":"1"}`,
		modules + "/a/node_modules/b/package.json":    `{"name":"b","version":"2"}`,
		modules + "/a/node_modules/@s/d/package.json": `{"name":"@s/d","version":"4"}`,
		modules + "/b/package.json":                   `{"name":"b","version":"3"}`,
		modules + "/@s/c/package.json":                `{"name":"@s/c","version":"1"}`,
		modules + "/@s/c/index.js":                    "",
		modules + "/.bin/a":                           "-> ../a/cli.js",
		modules + "/workspace":                        "-> ..",
		"env/conda-meta/nodejs.json":                  `{"name":"nodejs","version":"20","files":["lib/node_modules/npm/package.json"]}`,
		"env/lib/node_modules/npm/package.json":       `{"name":"npm","version":"10"}`,
	}.want(t, map[string][]string{
		"npm a 1 /" + modules:                        {modules + "/a/package.json", modules + "/a/test/package.json"},
		"npm b 2 /" + modules + "/a/node_modules":    {modules + "/a/node_modules/b/package.json"},
		"npm @s/d 4 /" + modules + "/a/node_modules": {modules + "/a/node_modules/@s/d/package.json"},
		"npm b 3 /" + modules:                        {modules + "/b"},
		"npm @s/c 1 /" + modules:                     {modules + "/@s/c/index.js"},
		"conda nodejs 20 /env":                       {"env/lib/node_modules/npm/package.json"},
		"checkout testbed":                           {"testbed/package.json", modules + "/.bin/a", modules + "/workspace"},
	})
}
