package mapping

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/millrace-mq/millrace/broker/amqp/internal/wire"
	"github.com/millrace-mq/millrace/broker/queue"
)

// ExtrasHeader holds what a message's fields cannot say of its properties, as a URL's query. A
// message that needs none of that has no such header.
const ExtrasHeader = "millrace_amqp"

// The keys of ExtrasHeader. The first two hold property flags.
const (
	extraEmpty      = "empty"
	extraAbsent     = "absent"
	extraMode       = "mode"
	extraExpiration = "expiration"
	extraTimestamp  = "timestamp"
	extraAppID      = "app"
	extraClusterID  = "cluster"
	// extraUserIsApp has no name in it, since any publisher could write one there.
	extraUserIsApp = "user-is-app"
	// extraTag and a header's name give the width of its number.
	extraTag = "."
)

type extra struct{ key, value string }

// extraList is no map, since most messages that have one have a single key in it.
type extraList []extra

func (l *extraList) add(key, value string) { *l = append(*l, extra{key, value}) }

func (l extraList) sort() {
	slices.SortStableFunc(l, func(a, b extra) int { return cmp.Compare(a.key, b.key) })
}

// get needs a sorted list.
func (l extraList) get(key string) string {
	if i, ok := slices.BinarySearchFunc(l, key, func(e extra, key string) int { return cmp.Compare(e.key, key) }); ok {
		return l[i].value
	}
	return ""
}

func (l extraList) encode() string {
	l.sort()
	pairs := make([]string, len(l))
	for i, e := range l {
		pairs[i] = url.QueryEscape(e.key) + "=" + url.QueryEscape(e.value)
	}
	return strings.Join(pairs, "&")
}

// parseExtras skips what is unreadable. It is not url.ParseQuery, which limits the number of keys.
func parseExtras(text string) (extras extraList) {
	for pair := range strings.SplitSeq(text, "&") {
		key, value, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key)
		value, _ = url.QueryUnescape(value)
		extras.add(key, value)
	}
	extras.sort()
	return extras
}

func extrasOf(p *wire.Properties, m *queue.Message) (extras extraList) {
	note := func(needed bool, key, value string) {
		if needed {
			extras.add(key, value)
		}
	}
	number := func(needed bool, key string, n uint64) {
		if needed && n != 0 {
			extras.add(key, strconv.FormatUint(n, 10))
		}
	}
	filled, shown := p.NonZero(), wire.HasDeliveryMode
	if m.Sender != "" {
		shown |= wire.HasUserID
	}
	if m.AppID != "" {
		shown |= wire.HasAppID
	}
	number(true, extraEmpty, uint64(p.Present&^filled))
	number(true, extraAbsent, uint64(shown&^filled))
	number(p.DeliveryMode > persistent, extraMode, uint64(p.DeliveryMode))
	number(p.Timestamp > lastSecond, extraTimestamp, p.Timestamp)
	note(p.Expiration != "", extraExpiration, p.Expiration)
	note(p.Reserved != "", extraClusterID, p.Reserved)
	note(p.AppID != "" && p.AppID != m.AppID, extraAppID, p.AppID)
	note(p.UserID != "" && p.UserID != m.Sender, extraUserIsApp, "1")
	return extras
}

func applyExtras(p *wire.Properties, m *queue.Stored, extras extraList) {
	number := func(key string) (n uint64) {
		if text := extras.get(key); text != "" {
			n, _ = strconv.ParseUint(text, 10, 64)
		}
		return n
	}
	absent := uint16(number(extraAbsent))
	if absent&wire.HasDeliveryMode != 0 && m.Transient {
		p.DeliveryMode = 0
	}
	if absent&wire.HasUserID != 0 {
		p.UserID = ""
	}
	if absent&wire.HasAppID != 0 {
		p.AppID = ""
	}
	if extras.get(extraUserIsApp) != "" {
		p.UserID = m.AppID
	}
	p.Present = uint16(number(extraEmpty)) &^ (wire.HasReserved - 1) &^ wire.HasExpiration
	p.DeliveryMode = cmp.Or(uint8(number(extraMode)), p.DeliveryMode)
	p.Timestamp = cmp.Or(p.Timestamp, number(extraTimestamp))
	p.AppID = cmp.Or(extras.get(extraAppID), p.AppID)
	p.Reserved = extras.get(extraClusterID)
	// Any front end can write the header, and a consumer that passes the message on must not be refused.
	if _, ok := parseExpiration(extras.get(extraExpiration)); ok {
		p.Expiration = extras.get(extraExpiration)
	}
}
