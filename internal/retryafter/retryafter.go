// Package retryafter reads how long a server asks its clients to wait.
package retryafter

import (
	"net/http"
	"strconv"
	"time"
)

// In reads an answer's Retry-After, which is a number of seconds or a date.
func In(header http.Header, now time.Time) (wait time.Duration, asked bool) {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	date, err := http.ParseTime(text)
	return max(date.Sub(now), 0), err == nil
}
