package grade

import (
	"maps"
	"slices"
)

// parseFunc adds the results in a decoded log to found. It returns an error
// where its official counterpart raises one.
type parseFunc func(log string, found *results) error

// parser is what is known of one test runner's output.
type parser struct {
	parse   parseFunc
	timings []timing
}

// parsers has the official parser names. Several names share one behaviour.
var parsers = map[string]parser{
	"parse_log_pytest":      {parsePytest, pytestTimings},
	"parse_log_astroid":     {parsePytest, pytestTimings},
	"parse_log_flask":       {parsePytest, pytestTimings},
	"parse_log_marshmallow": {parsePytest, pytestTimings},
	"parse_log_pvlib":       {parsePytest, pytestTimings},
	"parse_log_pyvista":     {parsePytest, pytestTimings},
	"parse_log_sqlfluff":    {parsePytest, pytestTimings},
	"parse_log_xarray":      {parsePytest, pytestTimings},

	"parse_log_pytest_options": {parsePytestOptions, pytestTimings},
	"parse_log_pydicom":        {parsePytestOptions, pytestTimings},
	"parse_log_pylint":         {parsePytestOptions, pytestTimings},
	"parse_log_requests":       {parsePytestOptions, pytestTimings},

	"parse_log_pytest_v2": {parsePytestV2, pytestTimings},
	"parse_log_astropy":   {parsePytestV2, pytestTimings},
	"parse_log_scikit":    {parsePytestV2, pytestTimings},
	"parse_log_sphinx":    {parsePytestV2, pytestTimings},

	"parse_log_matplotlib": {parseMatplotlib, pytestTimings},
	"parse_log_seaborn":    {parseSeaborn, pytestTimings},
	"parse_log_django":     {parseDjango, unittestTimings},
	"parse_log_sympy":      {parseSympy, sympyTimings},
}

func parserNames() []string { return slices.Sorted(maps.Keys(parsers)) }
