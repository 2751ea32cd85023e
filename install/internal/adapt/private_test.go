package adapt

import (
	"slices"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"skillpkg/skill"
)

func TestSecretsAreFoundInUTF16(t *testing.T) {
	const settings = "[main]\r\napi_key = \"" + "q7Rw2LxT9bZk4Vn8" + "Hc3Jm6Yd1Fs5Gp0A\"\r\n"
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			data, err := unicode.UTF16(order, mark).NewEncoder().Bytes([]byte(settings))
			if err != nil {
				t.Fatal(err)
			}
			if got := newSecrets(skill.File{Path: "settings.ini", Data: data}, nil); !slices.Equal(got, []int{2}) {
				t.Errorf("%q: got the lines %v", data[:4], got)
			}
		}
	}
}
