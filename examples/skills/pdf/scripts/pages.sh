#!/bin/sh
# Prints the number of pages in a PDF file.
set -eu
pdfinfo -- "${1:?usage: pages.sh FILE}" | sed -n 's/^Pages: *//p'
