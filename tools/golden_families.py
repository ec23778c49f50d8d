"""The model families that the Go graphs are compared with, each as a small random checkpoint."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

Source = tuple[str, str]  # a hub name and a revision
DEBERTA = ("MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "6f5cf0a2b59cabb106aca4c287eed12e357e90eb")
BERT = ("google-bert/bert-base-uncased", "86b5e0934494bd15c9632b12f734a8a67f723594")
MODERNBERT = ("answerdotai/ModernBERT-base", "8949b909ec900327062f0ebf497f51aef5e6f0c8")
ROBERTA = ("FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b")
T5 = ("google/flan-t5-base", "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2")
XLMR = ("FacebookAI/xlm-roberta-base", "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089")
TOKENIZERS = [DEBERTA, BERT, MODERNBERT, ROBERTA, T5, XLMR]

FACTCG = (
    '{}\n\nChoose your answer: based on the paragraph above can we conclude that "{}"?'
    "\n\nOPTIONS:\n- Yes\n- No\nI think the answer is "
)
HHEM = "<pad> Determine if the hypothesis is true given the premise?\n\nPremise: {}\n\nHypothesis: {}"

Ask = Callable[[str, str], list[str]]  # the one or two texts that a model is given for a premise and a claim


def as_pair(premise: str, claim: str) -> list[str]:
    return [premise, claim]


def as_text(template: str) -> Ask:
    return lambda premise, claim: [template.format(premise, claim)]


def as_summary(premise: str, claim: str) -> list[str]:
    return [f"Summarize the following text:\n{premise}\noutput:", claim]


@dataclass
class Family:
    name: str  # of the folder that the Go test writes the checkpoint to
    architecture: str
    tokenizer: Source
    config: dict[str, Any]
    ask: Ask = as_pair
    # The classes that mean support, neutral and contradiction.
    classes: list[int] = field(default_factory=lambda: [1, 0])


SIZES: dict[str, Any] = {"hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 2, "num_attention_heads": 2}
NLI = {"id2label": {0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}}
TWO_CLASS = {"id2label": {0: "entailment", 1: "not_entailment"}}
DEBERTA_SIZES = SIZES | {
    "relative_attention": True,
    "share_att_key": True,
    "position_buckets": 256,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_biased_input": False,
}
ROBERTA_SIZES = SIZES | {"max_position_embeddings": 514, "type_vocab_size": 1}
MODERN_SIZES = SIZES | {"num_hidden_layers": 4}
T5_SIZES = {"d_model": 16, "d_ff": 24, "d_kv": 4, "num_layers": 2, "num_heads": 3, "feed_forward_proj": "gated-gelu"}

FAMILIES = [
    Family(
        "deberta-v2-nli",
        "DebertaV2ForSequenceClassification",
        DEBERTA,
        DEBERTA_SIZES | NLI | {"conv_kernel_size": 3, "conv_act": "gelu"},
        classes=[2, 1, 0],
    ),
    Family("FactCG-DeBERTa", "DebertaV2ForSequenceClassification", DEBERTA, DEBERTA_SIZES, as_text(FACTCG)),
    Family("MiniCheck-DeBERTa", "DebertaV2ForSequenceClassification", DEBERTA, DEBERTA_SIZES, as_text("{}[SEP]{}")),
    Family("roberta-nli", "RobertaForSequenceClassification", ROBERTA, ROBERTA_SIZES | NLI, classes=[2, 1, 0]),
    Family("MiniCheck-RoBERTa", "RobertaForSequenceClassification", ROBERTA, ROBERTA_SIZES, as_text("{}</s>{}")),
    Family(
        "xlm-roberta-two-class",
        "XLMRobertaForSequenceClassification",
        XLMR,
        ROBERTA_SIZES | TWO_CLASS | {"vocab_size": 250002},
        classes=[0, 1],
    ),
    Family("bert-nli", "BertForSequenceClassification", BERT, SIZES | NLI, classes=[2, 1, 0]),
    Family(
        "modernbert-nli",
        "ModernBertForSequenceClassification",
        MODERNBERT,
        MODERN_SIZES | NLI | {"classifier_pooling": "mean"},
        classes=[2, 1, 0],
    ),
    Family("lettucedetect", "ModernBertForTokenClassification", MODERNBERT, MODERN_SIZES, as_summary),
    Family("hhem", "T5ForTokenClassification", T5, T5_SIZES, as_text(HHEM)),
    Family(
        "MiniCheck-Flan-T5",
        "T5ForConditionalGeneration",
        T5,
        T5_SIZES | {"tie_word_embeddings": False, "decoder_start_token_id": 0},
        as_text("predict: {}</s>{}"),
    ),
]
