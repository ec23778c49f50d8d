package model

import (
	"strings"
	"testing"

	"plumbline/pkg/model/internal/graph"
)

func TestValidate(t *testing.T) {
	for spec, want := range map[Spec]string{
		{}:                                "",
		{Device: "cuda"}:                  "",
		{Device: "cuda:3", Threads: 4}:    "",
		{Device: "gpu"}:                   "use cpu, cuda or cuda:N",
		{Device: "cuda:-1"}:               "use cpu, cuda or cuda:N",
		{Device: "cuda", Precision: Int8}: "only on the CPU",
		{Precision: "fp16"}:               "use int8 or fp32",
		{Threads: -1}:                     "threads is -1",
		{Format: "nli"}:                   "use one of factcg, hhem",
	} {
		if err := spec.Validate(); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", spec, err, want)
		}
	}
}

func TestIdentityFollowsWhatChangesTheNumbers(t *testing.T) {
	base := Spec{}.Identity()
	if same := (Spec{Name: DefaultName, Revision: defaultRevision, Precision: Int8, Threads: 7}).Identity(); same != base {
		t.Errorf("%s differs from %s", same, base)
	}
	for _, other := range []Spec{{Name: "a/b"}, {Revision: "main"}, {Precision: FP32}, {Device: "cuda"}, {Format: "factcg"}} {
		if other.Identity() == base {
			t.Errorf("%+v has the default's identity", other)
		}
	}
}

func TestFormatFollowsTheSettingThenTheName(t *testing.T) {
	for spec, want := range map[Spec]string{
		{Name: "lytang/MiniCheck-RoBERTa-Large"}:                          "minicheck",
		{Name: "hub/models--yaxili96--FactCG-DeBERTa/snapshots/0123abc/"}: "factcg",
		{Name: "minicheck-experiments/plain-nli"}:                         "pair",
		{Name: "renamed", Format: "factcg"}:                               "factcg",
		{Name: "MiniCheck", Format: "pair"}:                               "pair",
	} {
		if got, err := layoutOf(spec, &graph.Config{}); err != nil || got != layouts[want] {
			t.Errorf("%+v: got %+v and %v, want %s", spec, got, err, want)
		}
	}
}
