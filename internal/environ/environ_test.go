package environ

import "testing"

func TestGet(t *testing.T) {
	t.Setenv("OWN", "process")
	given := []string{"A=first", "EMPTY=", "A=last=one", "B=b"}
	for _, c := range []struct {
		environ, keys []string
		want          string
	}{
		{given, []string{"A"}, "last=one"},
		{given, []string{"EMPTY", "UNSET", "B"}, "b"},
		{given, []string{"OWN"}, ""},
		{[]string{}, []string{"OWN"}, ""},
		{nil, []string{"OWN"}, "process"},
	} {
		if got := Get(c.environ, c.keys...); got != c.want {
			t.Errorf("%q in %q is %q, not %q", c.keys, c.environ, got, c.want)
		}
	}
	if _, isSet := Lookup(given, "EMPTY"); !isSet {
		t.Error("an empty variable counts as unset")
	}
}
