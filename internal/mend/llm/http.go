package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/sashabaranov/go-openai"
)

// A server speaks OpenAI's chat completions. The library's types are used without its client,
// which cannot send a temperature of 0, and hides Retry-After.
type server struct {
	Options
	model   string
	url     *url.URL
	header  http.Header
	key     string
	keyHint string // what to do if the server wants another key
	// modern means that it wants max_completion_tokens. Reasoning models refuse max_tokens, and Ollama knows no other.
	modern    bool
	transport http.RoundTripper // nil for the default
	pause     time.Duration
	redactor  *strings.Replacer
}

// OpenAI returns a model on OpenAI's server, or on one like it at a base URL.
func OpenAI(model string, o Options) (Provider, error) {
	base := cmp.Or(o.BaseURL, os.Getenv("OPENAI_BASE_URL"), os.Getenv("OPENAI_API_BASE"), "https://api.openai.com/v1")
	s, err := newServer(model, base, "OPENAI_API_KEY", o)
	if err != nil {
		return nil, err
	}
	host := "." + s.url.Hostname()
	official := strings.HasSuffix(host, ".api.openai.com")
	s.modern = official || strings.HasSuffix(host, ".azure.com")
	if official && s.key == "" {
		return nil, errors.New("set OPENAI_API_KEY, or give the base URL of another server")
	}
	if s.url.Path == "" {
		s.url.Path = "/v1"
	}
	s.url.Path = strings.TrimSuffix(s.url.Path, completions) + completions
	if s.key != "" {
		s.header.Set("Authorization", "Bearer "+s.key)
	}
	return s, nil
}

const completions = "/chat/completions"

// azureVersion is a dated API that serves reasoning models, which the stable one of 2024-10-21 predates.
const azureVersion = "2025-04-01-preview"

// Azure returns a deployment on Azure OpenAI.
func Azure(deployment string, o Options) (Provider, error) {
	base := cmp.Or(o.BaseURL, os.Getenv("AZURE_OPENAI_ENDPOINT"))
	if base == "" {
		return nil, errors.New("set AZURE_OPENAI_ENDPOINT, or give a base URL")
	}
	s, err := newServer(deployment, base, "AZURE_OPENAI_API_KEY", o)
	if err != nil {
		return nil, err
	}
	if s.key == "" {
		return nil, errors.New(s.keyHint)
	}
	s.modern = true
	s.header.Set(openai.AzureAPIKeyHeader, s.key)
	if strings.HasSuffix(s.url.Path, "/openai/v1") { // the form without versions
		s.url.Path += completions
		return s, nil
	}
	root, _, _ := strings.Cut(s.url.Path, "/openai")
	s.url.Path = root + "/openai/deployments/" + deployment + completions
	s.url.RawQuery = url.Values{"api-version": {cmp.Or(s.url.Query().Get("api-version"),
		os.Getenv("AZURE_OPENAI_API_VERSION"), os.Getenv("OPENAI_API_VERSION"), azureVersion)}}.Encode()
	return s, nil
}

func newServer(model, base, usualKey string, o Options) (*server, error) {
	address, err := url.Parse(strings.TrimSpace(base))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, errors.New("the base URL must be like http://localhost:11434/v1, starting with http:// or https://")
	}
	address.Path = strings.TrimRight(address.Path, "/")
	variable := cmp.Or(o.KeyEnv, usualKey)
	s := &server{
		Options: o, model: model, url: address, header: http.Header{"Content-Type": {"application/json"}},
		key: strings.TrimSpace(os.Getenv(variable)), keyHint: "set " + usualKey + " to the key",
		pause: time.Second, redactor: Redactor(o),
	}
	host := address.Hostname()
	switch {
	case o.KeyEnv != "" && s.key == "": // what was given may be the key itself, so it is not repeated
		return nil, errors.New("the environment variable named for the key is not set")
	case o.KeyEnv != "":
		s.keyHint = "check the key in " + variable
	case address.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback():
		s.key, s.keyHint = "", "a key goes to another machine over plain HTTP only if you name its variable (--key-env)"
	}
	return s, nil
}

const (
	tries        = 8
	longestPause = 5 * time.Minute
)

// Ask tries the other name for the token limit if the server objects to one, since its address does
// not always tell which it takes.
func (s *server) Ask(ctx context.Context, p Prompt) (Reply, error) {
	reply, err := s.send(ctx, p, s.modern)
	if s.MaxTokens == 0 || !errors.As(err, new(tokenFieldError)) {
		return reply, s.explain(ctx, err)
	}
	reply, again := s.send(ctx, p, !s.modern)
	if errors.As(again, new(tokenFieldError)) {
		return reply, s.explain(ctx, err)
	}
	s.modern = s.modern != (again == nil)
	return reply, s.explain(ctx, again)
}

// A tokenFieldError is a rejection that names max_completion_tokens, as wanted or as unknown.
type tokenFieldError struct{ error }

func (s *server) send(ctx context.Context, p Prompt, modern bool) (Reply, error) {
	request := struct {
		openai.ChatCompletionRequest
		Temperature *float64 `json:"temperature,omitempty"`
	}{Temperature: s.Temperature}
	request.Model = s.model
	request.Messages = []openai.ChatCompletionMessage{
		{Role: openai.ChatMessageRoleSystem, Content: p.System}, {Role: openai.ChatMessageRoleUser, Content: p.User},
	}
	if modern {
		request.MaxCompletionTokens = s.MaxTokens
	} else {
		request.MaxTokens = s.MaxTokens //nolint:staticcheck // Ollama knows no other
	}
	body, err := json.Marshal(request)
	if err != nil {
		return Reply{}, err
	}
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: s.pause / 2, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: time.Minute,
	}
	return backoff.Retry(ctx, func() (Reply, error) { return s.post(ctx, body, p) },
		backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0))
}

// explain names the server in a failure, and takes the key out of it.
func (s *server) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	said := err.Error()
	if len(s.key) > 2 {
		said = strings.ReplaceAll(said, s.key, blank)
	}
	return cmp.Or(ctx.Err(), fmt.Errorf("%s: %w", s.url.Host, quote(s.redactor, said)))
}

// post makes one attempt. Its error says whether another is worth making, and when.
func (s *server) post(ctx context.Context, body []byte, p Prompt) (Reply, error) {
	client := http.Client{
		Timeout: cmp.Or(s.Timeout, DefaultTimeout), Transport: s.transport,
		// Go would hand Azure's key header on to any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url.String(), bytes.NewReader(body))
	if err != nil {
		return Reply{}, backoff.Permanent(err)
	}
	request.Header = s.header.Clone()
	response, err := client.Do(request)
	if err != nil {
		return Reply{}, dropped(errors.Unwrap(err)) // without the URL, whose query may hold a key
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case err != nil:
		return Reply{}, dropped(err)
	case len(answer) > maxReply:
		return Reply{}, backoff.Permanent(fmt.Errorf("the reply is larger than the limit of %d MiB", maxReply>>20))
	case response.StatusCode != http.StatusOK:
		return Reply{}, s.refusal(response, answer)
	}
	return s.decode(answer, p)
}

// dropped lets a lost connection or stream be tried again. A wrong address would stay wrong, and a reply
// that timed out would be paid for twice.
func dropped(err error) error {
	// Package http exports no type for a reset stream, a GOAWAY or a lost HTTP/2 connection.
	isHTTP2 := strings.Contains(err.Error(), "stream error: ") || strings.Contains(err.Error(), "http2: ")
	if isHTTP2 || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE) {
		return err
	}
	return backoff.Permanent(err)
}

func (s *server) refusal(response *http.Response, answer []byte) error {
	status := response.StatusCode
	err := fmt.Errorf("%s: %s", response.Status, complaint(answer))
	if status == http.StatusUnauthorized {
		err = fmt.Errorf("%w; %s", err, s.keyHint)
	}
	if status == http.StatusBadRequest && bytes.Contains(answer, []byte("max_completion_tokens")) {
		err = tokenFieldError{err}
	}
	busy := status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500
	if !busy || bytes.Contains(answer, []byte("insufficient_quota")) {
		return backoff.Permanent(err)
	}
	switch wait := retryAfter(response.Header); {
	case wait > longestPause:
		return backoff.Permanent(fmt.Errorf("%w; it asks for a pause of %v", err, wait))
	case wait > 0:
		return later{err, &backoff.RetryAfterError{Duration: wait}}
	}
	return err
}

// later is an error that names the pause before the next attempt.
type later struct {
	error
	pause *backoff.RetryAfterError
}

func (l later) Unwrap() error { return l.pause }

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return time.Duration(min(ms, 1e12) * float64(time.Millisecond))
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if when, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return time.Until(when)
	}
	return 0
}

// complaint returns the message in the body of a failure, or else the body.
func complaint(answer []byte) string {
	var failure openai.ErrorResponse
	if json.Unmarshal(answer, &failure) == nil && failure.Error != nil {
		return failure.Error.Message
	}
	return string(answer)
}

func (s *server) decode(answer []byte, p Prompt) (Reply, error) {
	var completion struct {
		Choices []struct {
			Message openai.ChatCompletionMessage `json:"message"`
			Finish  string                       `json:"finish_reason"`
		} `json:"choices"`
		Usage openai.Usage `json:"usage"`
	}
	if json.Unmarshal(answer, &completion) != nil || completion.Choices == nil {
		return Reply{}, backoff.Permanent(fmt.Errorf("the answer is not a chat completion: %s", complaint(answer)))
	}
	var reply Reply
	if len(completion.Choices) > 0 {
		choice := completion.Choices[0]
		for _, part := range choice.Message.MultiContent {
			choice.Message.Content += part.Text
		}
		if choice.Message.Refusal != "" {
			choice.Message.Content, choice.Finish = choice.Message.Refusal, Refused
		}
		reply = Reply{Text: s.redactor.Replace(choice.Message.Content), Finish: s.redactor.Replace(choice.Finish)}
	}
	// Some servers count reasoning in the total alone.
	counted := completion.Usage
	reply.Usage.Prompt = counted.PromptTokens
	reply.Usage.Reply = max(counted.CompletionTokens, counted.TotalTokens-counted.PromptTokens, 0)
	if counted.PromptTokens <= 0 {
		reply.Usage = Estimate(p, reply.Text)
	}
	return reply, nil
}
