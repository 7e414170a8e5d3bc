package engine

import "time"

// A Store keeps the accounts that a fleet shares: the given limits, the provider's wait hints, and
// whether a normal call is waiting. All else is learned by each process for itself. Its methods
// make one round trip, return in bounded time, and give an error if they did not get through.
type Store interface {
	Book(quota string, booking Booking) (Verdict, error)
	// Hold passes on a provider's wait hint for a quota of one model, and HoldLane for one of its
	// several. With a d of 0 they take the hint back.
	Hold(quota string, d time.Duration) error
	HoldLane(quota, lane string, d time.Duration) error
}

// A Booking asks for the turns of several attempts of one size and priority, or of none.
type Booking struct {
	Limits Accounts
	Count  int
	Cost   Amounts // of each
	// Refund settles earlier attempts.
	Refund Amounts
	Low    bool
	// Lane names the model whose hold is asked for. It is empty if the quota has only one.
	Lane string
	// Patience is the longest wait worth booking.
	Patience time.Duration
	// Waited is how long the first attempt has queued in its own process.
	Waited time.Duration
}

// A Verdict answers a [Booking].
type Verdict struct {
	// Granted counts the attempts that may go at once.
	Granted int
	// Wait is until the turn of the next, and Booked says that it is reserved.
	Wait   time.Duration
	Booked bool
	// Held is what is left of a provider's hint, and HoldID tells that hint from a later one.
	Held   time.Duration
	HoldID int64
	// Members counts the processes that have asked lately.
	Members int
}

const (
	// rejoinInterval is how long a process goes alone before it tries the store again.
	rejoinInterval = time.Second
	// cautiousFleet is the size that a process assumes if it has never heard how many others there are.
	cautiousFleet = 20
	// trialPeriod is how long it must lose calls, with no 429, to halve that guess.
	trialPeriod = 30 * time.Second
)

// A Fleet is a process's standing with its store. Its engine's lock guards it, and a nil one is no fleet.
type Fleet struct {
	store Store
	// size is how many processes there are, as the user says, or 0.
	size int

	members   int // as the store last said
	alone     bool
	nextTry   time.Time
	roundTrip time.Duration

	guess   int
	guessed time.Time // when the guess was last changed, or seen to be too bold
}

// NewFleet returns the fleet that shares store. size is its number of processes, or 0 if unknown.
func NewFleet(store Store, size int) *Fleet {
	return &Fleet{store: store, size: size, guess: cautiousFleet}
}

func (f *Fleet) joined() bool { return f != nil && !f.alone }

// heard records how a round trip that began at sent went.
func (f *Fleet) heard(now, sent time.Time, err error) {
	if err == nil {
		f.alone, f.roundTrip = false, f.roundTrip+(now.Sub(sent)-f.roundTrip)/4
		return
	}
	if !f.alone {
		f.guessed = now
	}
	f.alone, f.nextTry = true, now.Add(rejoinInterval)
}

func (f *Fleet) noteRejection(now time.Time) {
	if f != nil {
		f.guessed = now
	}
}

// share returns the part of a quota that a process takes while it is alone. members is how many
// shared that quota, or 0 if unknown.
func (f *Fleet) share(now time.Time, members int, pressed bool) float64 {
	switch {
	case members > 0:
		return 1 / float64(members)
	case f.size > 0:
		return 1 / float64(f.size)
	case f.members > 0:
		return 1 / float64(f.members)
	case !pressed:
		f.guessed = now
	case now.Sub(f.guessed) >= trialPeriod:
		f.guess, f.guessed = max(f.guess/2, 1), now
	}
	return 1 / float64(f.guess)
}
