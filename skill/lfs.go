package skill

import "bytes"

// maxPointerBytes is the bound that the specification of Git LFS gives.
const maxPointerBytes = 1024

// IsLFSPointer reports whether the file is what Git LFS commits in place of a large one.
func (f File) IsLFSPointer() bool {
	hasVersion := bytes.HasPrefix(f.Data, []byte("version https://git-lfs.github.com/spec/"))
	return len(f.Data) < maxPointerBytes && hasVersion && bytes.Contains(f.Data, []byte("\noid sha256:"))
}
