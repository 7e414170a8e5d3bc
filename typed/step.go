package typed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/skyl-go/skyl"
)

// A Step is one turn's tool calls, as [WithBeforeTools] and [WithAfterTools] see them.
type Step struct {
	// Result is the run so far. Its history ends in the calls before the tools, and in their results after.
	Result
	// Calls are those that are fit to run: the tool exists and the arguments are whole and valid.
	Calls []skyl.ToolCall
	// Resumed means that the calls were pending in the request. If the history was saved by a
	// process that then died, they may have begun.
	Resumed bool
	// Errors says after the tools why each call failed or was not run, by id.
	// That of a panic has the stack, which the model is not sent.
	Errors map[string]error

	jobs []*job
}

// Decline keeps one of Calls from running, and gives the model the reason as the tool's error.
// It has an effect only before the tools.
func (s *Step) Decline(callID, reason string) {
	for _, j := range s.jobs {
		if j.call.ID == callID && j.run != nil {
			j.skip(cmp.Or(reason, "the call was declined"))
			j.declined = true
		}
	}
}

// A job is a call on its way to a result.
type job struct {
	call     skyl.ToolCall
	run      boundCall // nil once the call must not run
	declined bool
	result   skyl.ToolResult
	err      error
}

// runPending gives a result to every pending call.
func (l *loop) runPending(ctx context.Context) error {
	step := &Step{Result: l.snapshot(), Resumed: l.steps == 0}
	for _, call := range openCalls(l.Messages) {
		j := l.plan(call)
		if step.jobs = append(step.jobs, j); j.run != nil {
			step.Calls = append(step.Calls, j.call)
		}
	}
	if len(step.jobs) == 0 {
		return nil
	}
	if l.before != nil {
		if err := l.before(ctx, step); err != nil {
			l.record(slices.DeleteFunc(slices.Clone(step.jobs), func(j *job) bool { return !j.declined }))
			return err
		}
	}
	var group errgroup.Group
	group.SetLimit(l.maxParallel)
	for _, j := range step.jobs {
		if j.run != nil {
			group.Go(func() error { j.execute(ctx); return nil })
		}
	}
	_ = group.Wait() // a tool's failure is its result
	l.record(step.jobs)
	if l.after != nil {
		done := &Step{Result: l.snapshot(), Calls: step.Calls, Resumed: step.Resumed, Errors: errorsByID(step.jobs)}
		if err := l.after(context.WithoutCancel(ctx), done); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// snapshot is the result so far, with a history that a callback may keep or append to.
func (l *loop) snapshot() Result {
	result := l.Result
	result.Messages = slices.Clip(result.Messages)
	return result
}

// plan decides whether call may run.
func (l *loop) plan(call openCall) (j *job) {
	j = &job{call: call.ToolCall}
	defer j.recoverPanic() // in a type's own UnmarshalJSON or Validate
	at := slices.IndexFunc(l.tools, func(t Tool) bool { return t.name == call.Name })
	switch {
	case call.repeated:
		j.skip("an earlier call in this turn has the same id")
	case call.Incomplete:
		j.skip("the arguments were cut off or are not a JSON object")
	case at < 0:
		j.skip(fmt.Sprintf("there is no tool named %q; the tools are: %s", call.Name, l.toolNames()))
	default:
		var err error
		if j.run, err = l.tools[at].bind(cmp.Or(string(call.Arguments), "{}")); err != nil {
			j.skip("invalid arguments: " + err.Error())
		}
	}
	return j
}

func (l *loop) toolNames() string {
	names := make([]string, len(l.tools))
	for i, tool := range l.tools {
		names[i] = tool.name
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func (j *job) execute(ctx context.Context) {
	if ctx.Err() != nil {
		j.skip("the run was interrupted")
		return
	}
	defer j.recoverPanic()
	run := j.run
	j.fail(errors.New("the tool ended without a result")) // stands after runtime.Goexit
	if j.result, j.err = run(context.WithValue(ctx, callIDKey{}, j.call.ID)); j.err != nil {
		j.fail(j.err)
	}
}

func (j *job) recoverPanic() {
	if value := recover(); value != nil {
		j.fail(fmt.Errorf("the tool panicked: %v", value))
		j.err = fmt.Errorf("%w\n%s", j.err, debug.Stack())
	}
}

func (j *job) skip(reason string) { j.fail(errors.New("not run: " + reason)) }

func (j *job) fail(err error) {
	j.run, j.err = nil, err
	j.result = skyl.ToolResult{Content: cmp.Or(err.Error(), "the tool failed"), IsError: true}
}

// dropPending answers every pending call without running it.
func (l *loop) dropPending(reason string) {
	var jobs []*job
	for _, call := range Pending(l.Messages) {
		j := &job{call: call}
		j.skip(reason)
		jobs = append(jobs, j)
	}
	l.record(jobs)
}

// record appends the results as one message, in the order of the calls.
func (l *loop) record(jobs []*job) {
	if len(jobs) == 0 {
		return
	}
	message := skyl.Message{Role: skyl.RoleTool}
	for _, j := range jobs {
		j.result.CallID = j.call.ID
		message.Parts = append(message.Parts, j.result)
	}
	l.Messages = append(l.Messages, message)
}

func errorsByID(jobs []*job) map[string]error {
	failures := map[string]error{}
	for _, j := range jobs {
		if j.err != nil {
			failures[j.call.ID] = errors.Join(failures[j.call.ID], j.err)
		}
	}
	return failures
}
