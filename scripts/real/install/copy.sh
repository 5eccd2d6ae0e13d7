# shellcheck shell=bash
pip install --no-build-isolation .
