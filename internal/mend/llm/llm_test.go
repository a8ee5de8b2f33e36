package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ringfence/ringfence/results"
)

const key = "sk-test-0123456789"

var hello = Prompt{System: "be brief", User: "hello"}

// A turn is one answer of a scripted server.
type turn struct {
	status       int
	header, body string
}

const fine = `{"choices": [{"message": {"content": "hi"}, "finish_reason": "stop"}], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}`

type seen struct {
	*http.Request
	body map[string]any
}

// serve answers with each turn in order, and then with the last again.
func serve(t *testing.T, turns ...turn) (string, *[]seen) {
	t.Setenv("OPENAI_API_KEY", key)
	t.Setenv("AZURE_OPENAI_API_KEY", key)
	var requests []seen
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next, request := turns[min(len(requests), len(turns)-1)], seen{Request: r}
		if err := json.NewDecoder(r.Body).Decode(&request.body); err != nil {
			t.Error(err)
		}
		requests = append(requests, request)
		if next.status == 0 {
			panic(http.ErrAbortHandler)
		}
		if name, value, ok := strings.Cut(next.header, ": "); ok {
			w.Header().Set(name, value)
		}
		w.WriteHeader(next.status)
		_, _ = io.WriteString(w, next.body)
	}))
	t.Cleanup(s.Close)
	return s.URL, &requests
}

func ask(t *testing.T, open func(string, Options) (Provider, error), name string, o Options) (Reply, error) {
	p, err := open(name, o)
	if err != nil {
		return Reply{}, err
	}
	if s, ok := p.(*server); ok {
		s.pause = time.Microsecond
	}
	return p.Ask(t.Context(), hello)
}

func TestNothingIsSentUnlessAsked(t *testing.T) {
	url, requests := serve(t, turn{200, "", fine})
	reply, err := ask(t, OpenAI, "m", Options{BaseURL: url})
	if want := (Reply{"hi", "stop", results.Tokens{Prompt: 7, Reply: 2}}); err != nil || reply != want {
		t.Fatalf("got %+v, %v", reply, err)
	}
	r := (*requests)[0]
	if len(r.body) != 3 || r.body["stream"] != false || r.body["model"] != "m" || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+key {
		t.Errorf("sent %v to %v", r.body, r.URL)
	}
	_, err = ask(t, OpenAI, "m", Options{BaseURL: url + "/api/v2/", Temperature: new(0.0), MaxTokens: 9})
	if r = (*requests)[1]; err != nil || r.body["temperature"] != 0.0 || r.body["max_tokens"] != 9.0 || r.URL.Path != "/api/v2/chat/completions" {
		t.Errorf("sent %v to %v: %v", r.body, r.URL, err)
	}
}

func TestAzure(t *testing.T) {
	url, requests := serve(t, turn{200, "", fine})
	t.Setenv("AZURE_OPENAI_ENDPOINT", url+"/")
	t.Setenv("AZURE_OPENAI_API_VERSION", "2025-01-01")
	_, err := ask(t, Azure, "gpt-5.4", Options{MaxTokens: 9})
	r := (*requests)[0]
	if err != nil || r.URL.String() != "/openai/deployments/gpt-5.4/chat/completions?api-version=2025-01-01" ||
		r.Header.Get("api-key") != key || r.body["max_completion_tokens"] != 9.0 {
		t.Errorf("sent %v to %v: %v", r.body, r.URL, err)
	}
}

func TestAzureAsksForAVersionWithReasoningModels(t *testing.T) {
	url, requests := serve(t, turn{200, "", fine})
	t.Setenv("AZURE_OPENAI_API_VERSION", "")
	t.Setenv("OPENAI_API_VERSION", "")
	_, err := ask(t, Azure, "o3", Options{BaseURL: url})
	if version := (*requests)[0].URL.Query().Get("api-version"); err != nil || version < "2024-12-01" {
		t.Errorf("asked for version %q: %v", version, err)
	}
}

func TestTheTokenLimitTakesTheNameThatTheServerWants(t *testing.T) {
	const objection = `{"error": {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."}}`
	url, requests := serve(t, turn{400, "", objection}, turn{200, "", fine})
	p, _ := OpenAI("o3", Options{BaseURL: url, MaxTokens: 9})
	for range 2 {
		if _, err := p.Ask(t.Context(), hello); err != nil {
			t.Fatal(err)
		}
	}
	for i, r := range *requests {
		if r.body["max_completion_tokens"] == 9.0 != (i > 0) || r.body["max_tokens"] == 9.0 != (i == 0) || i > 2 {
			t.Errorf("request %d was %v", i, r.body)
		}
	}
	url, requests = serve(t, turn{400, "", "max_completion_tokens is too large"}, turn{400, "", objection})
	if _, err := ask(t, Azure, "o3", Options{BaseURL: url, MaxTokens: 9}); !strings.Contains(fmt.Sprint(err), "too large") || len(*requests) != 2 {
		t.Errorf("got %v after %d requests", err, len(*requests))
	}
}

func TestADroppedHTTP2StreamIsTriedAgain(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	var requests atomic.Int64
	mock := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			t.Errorf("the protocol is %s", r.Proto)
		}
		switch requests.Add(1) {
		case 1: // before the header
			panic(http.ErrAbortHandler)
		case 2: // within the body
			_, _ = io.WriteString(w, fine[:20])
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, fine)
	}))
	mock.EnableHTTP2 = true
	mock.StartTLS()
	defer mock.Close()
	p, _ := OpenAI("m", Options{BaseURL: mock.URL})
	p.(*server).transport, p.(*server).pause = mock.Client().Transport, time.Microsecond
	if reply, err := p.Ask(t.Context(), hello); err != nil || reply.Text != "hi" || requests.Load() != 3 {
		t.Errorf("got %+v, %v after %d requests", reply, err, requests.Load())
	}
}

func TestServerQuirks(t *testing.T) {
	ok := turn{200, "", fine}
	for name, c := range map[string]struct {
		turns    []turn
		requests int
		want     string // in the reply, or the error
	}{
		"busy":        {[]turn{{429, "Retry-After: 0.001", ""}, {503, "", "<html>"}, {}, {529, "Retry-After-Ms: 1", ""}, ok}, 5, "hi"},
		"down":        {[]turn{{500, "", `{"error": {"message": "on\nfire"}}`}}, tries, "500 Internal Server Error: on fire"},
		"always busy": {[]turn{{429, "Retry-After-Ms: 1", "slow down"}}, tries, "429 Too Many Requests: slow down"},
		"long pause":  {[]turn{{429, "Retry-After: 86400", ""}}, 1, "a pause of 24h"},
		"no credit":   {[]turn{{429, "", `{"error": {"message": "pay", "code": "insufficient_quota"}}`}}, 1, "pay"},
		"wrong key":   {[]turn{{401, "", `{"error": {"message": "bad key ` + key + `"}}`}}, 1, "bad key [redacted]; set OPENAI_API_KEY"},
		"too long":    {[]turn{{400, "", `{"error": "context size exceeded"}`}}, 1, "context size exceeded"},
		"redirect":    {[]turn{{307, "Location: /elsewhere", ""}}, 1, "307"},
		"a web page":  {[]turn{{200, "", "<html>"}}, 1, "not a chat completion: <html>"},
		"echo":        {[]turn{{200, "", strings.Replace(fine, "hi", "a "+key, 1)}}, 1, "a [redacted]"},
		"parts":       {[]turn{{200, "", strings.Replace(fine, `"hi"`, `[{"type": "text", "text": "h"}, {"type": "text", "text": "o"}]`, 1)}}, 1, "{ho stop"},
		"no usage":    {[]turn{{200, "", `{"choices": [{"message": {"content": "a b"}}]}`}}, 1, "{3 2 true}"},
		"reasoning":   {[]turn{{200, "", strings.Replace(fine, "2}", `2, "total_tokens": 50}`, 1)}}, 1, "{7 43 false}"},
		"null":        {[]turn{{200, "", `{"choices": [{"message": {"content": null}, "finish_reason": "length"}]}`}}, 1, "{ length"},
		"refusal":     {[]turn{{200, "", `{"choices": [{"message": {"content": null, "refusal": "I cannot"}, "finish_reason": "stop"}]}`}}, 1, "{I cannot refusal"},
		"endless":     {[]turn{{200, "", strings.Repeat(" ", maxReply+1)}}, 1, "larger than the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			url, requests := serve(t, c.turns...)
			reply, err := ask(t, OpenAI, "m", Options{BaseURL: url})
			if got := fmt.Sprint(reply, err); !strings.Contains(got, c.want) || strings.Contains(got, key) || len(*requests) != c.requests {
				t.Errorf("got %s after %d requests", got, len(*requests))
			}
		})
	}
}

// No request is made here.
func TestKeyStaysOffPlainHTTP(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	for o, sent := range map[Options]bool{
		{BaseURL: "http://server.invalid"}:                           false,
		{BaseURL: "http://server.invalid", KeyEnv: "OPENAI_API_KEY"}: true,
		{BaseURL: "https://server.invalid"}:                          true,
		{BaseURL: "http://[::1]:80"}:                                 true,
	} {
		if p, err := OpenAI("m", o); err != nil || (p.(*server).header.Get("Authorization") != "") != sent {
			t.Errorf("%+v: the key is not handled as expected: %v", o, err)
		}
	}
}

func TestClipped(t *testing.T) {
	p := Prompt{User: strings.Repeat("step([0.8444218515250481, -0.7579544029403025]) == 0.420571580830845\n", 120)}
	for counted, want := range map[int]bool{512: true, 2048: true, 4095: true, 4096: true, 3500: false, 7000: false, len(p.User) / 4: false} {
		if got := p.Clipped(results.Tokens{Prompt: counted}); got != want {
			t.Errorf("%d tokens of about %d: clipped is %v", counted, p.Tokens(), got)
		}
	}
	// This prompt is only a little over Ollama's cut, so the count alone does not give it away.
	p.User = p.User[:len(p.User)*2300/p.Tokens()]
	for counted, want := range map[int]bool{2050: true, 2051: true, 2060: true, 2100: false} {
		if got := p.Clipped(results.Tokens{Prompt: counted}); got != want {
			t.Errorf("%d tokens of about %d: clipped is %v", counted, p.Tokens(), got)
		}
	}
}

func TestCommand(t *testing.T) {
	t.Setenv("MY_TOKEN", key)
	for line, want := range map[string]string{
		"cat":                           "{be brief\n\nhello\n  {3 3 true}} <nil>",
		"echo $MY_TOKEN":                "[redacted]",
		"echo no $MY_TOKEN >&2; exit 3": "the command failed (exit status 3) no [redacted]",
		"yes":                           "larger than the limit",
	} {
		if reply, err := ask(t, Command, line, Options{}); !strings.Contains(fmt.Sprint(reply, err), want) {
			t.Errorf("%s: got %v, %v", line, reply, err)
		}
	}
	if _, err := ask(t, Command, "sleep 60", Options{Timeout: time.Millisecond}); err == nil || !strings.Contains(err.Error(), "no reply in 1ms") {
		t.Errorf("got %v", err)
	}
}

func TestCancellingStopsACommand(t *testing.T) {
	started := filepath.Join(t.TempDir(), "started")
	p, _ := Command("touch "+started+"; sleep 60 | cat", Options{})
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for _, err := os.Stat(started); err != nil; _, err = os.Stat(started) {
			time.Sleep(time.Millisecond)
		}
		cancel()
	}()
	if _, err := p.Ask(ctx, hello); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
