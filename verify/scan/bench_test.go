package scan

import (
	"testing"

	"skillpkg/skill"
)

// Run these with -cpu 1, so that the collector's work is counted too.

func BenchmarkCorpus(b *testing.B) {
	var skills [][]skill.File
	var size int64
	for _, dir := range corpusFolders(b) {
		files := readFolder(b, dir)
		for _, file := range files {
			size += int64(len(file.Data))
		}
		skills = append(skills, files)
	}
	b.SetBytes(size)
	for b.Loop() {
		for _, files := range skills {
			Files(files)
		}
	}
}
