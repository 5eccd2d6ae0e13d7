# shellcheck shell=bash
# The log parser reads the summary that -rA prints; the official images edit
# tox.ini to ask for it too.
sed -i 's/-m pytest/& -rA/' tox.ini
pip install --no-build-isolation --editable '.[test]'
