"""Writes what Python's transformers gives, for the Go tests of pkg/model to match.

Run `python tools/goldens.py` with the "goldens" dependency group of pyproject.toml installed.
"""

import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import tokenizers
import torch
import transformers
from golden_families import DEBERTA, FAMILIES, NLI, SIZES, TOKENIZERS, Ask, Family, Source
from golden_texts import AWKWARD, PAIRS
from huggingface_hub import hf_hub_download

PACKAGE = Path(__file__).resolve().parent.parent / "pkg" / "model"
TINY = PACKAGE / "testdata" / "tiny"
TINY_SOURCE = ("../../testdata/tiny", "")  # as the tokenizer's tests see it


def load_tokenizer(source: Source) -> Any:
    """Follows tokenizer.json to the letter, as the checkpoints were trained. AutoTokenizer rebuilds parts of it."""
    name, revision = source
    path = hf_hub_download(name, "tokenizer.json", revision=revision) if revision else str(TINY / "tokenizer.json")
    inputs = ["input_ids", "attention_mask", "token_type_ids"]
    return transformers.PreTrainedTokenizerFast(tokenizer_file=path, model_input_names=inputs)


def byte_span(text: str, start: int, end: int) -> list[int]:
    """Turns character offsets into byte offsets, without white space at the ends."""
    start = end - len(text[start:end].lstrip())
    end = start + len(text[start:end].rstrip())
    return [len(text[:start].encode()), len(text[:end].encode())]


def tokenizer_golden(source: Source) -> dict[str, Any]:
    tokenizer, cases = load_tokenizer(source), []
    for text in AWKWARD:
        encoded = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        spans = [byte_span(text, *span) for span in encoded.offset_mapping]
        cases.append({"ids": encoded.input_ids, "spans": spans})
    return {"model": source[0], "revision": source[1], "cases": cases}


def seeded(name: str, shape: list[int]) -> Any:
    """The same values as seededTensor in the Go tests. All are exact in float16 and bfloat16."""
    state, values = zlib.crc32(name.encode()), []
    for _ in range(4099):
        state = (state * 1664525 + 1013904223) % 2**32
        unit = ((state >> 24) - 128) / 128
        values.append(abs(unit) + 0.5 if name.lower().endswith("norm.weight") else unit / 2)
    return torch.tensor(np.resize(values, shape), dtype=torch.float32)


def claim_positions(encoded: Any, ask: Ask, premise: str, claim: str) -> list[int]:
    if len(ask(premise, claim)) == 2:
        return [at for at, text in enumerate(encoded.sequence_ids()) if text == 1]
    start = ask(premise, "\0")[0].index("\0")
    spans = encoded.encodings[0].offsets
    return [at for at, (first, last) in enumerate(spans) if last > start and first < start + len(claim)]


def reading(model: Any, tokenizer: Any, family: Family, premise: str, claim: str) -> dict[str, Any]:
    # As batches of one, because a lone second text that is empty would be dropped with its separator.
    encoded = tokenizer(*([text] for text in family.ask(premise, claim)), return_tensors="pt")
    positions = claim_positions(encoded, family.ask, premise, claim)
    inputs = {"input_ids": encoded.input_ids, "output_hidden_states": True}
    if family.architecture.startswith("Bert"):
        inputs["token_type_ids"] = encoded.token_type_ids
    if family.architecture == "T5ForConditionalGeneration":
        out = model(**inputs, decoder_input_ids=torch.tensor([[0]]))
        logits = out.logits[0, :, [3, 209]]
        states, summary = out.encoder_last_hidden_state[0], out.decoder_hidden_states[-1][0, 0]
    else:
        out = model(**inputs)
        logits, states = out.logits.reshape(-1, out.logits.shape[-1]), out.hidden_states[-1][0]
        summary = states.mean(0) if family.config.get("classifier_pooling") == "mean" else states[0]
    shares = logits.softmax(-1)
    token_false = shares[positions, 1].tolist() if family.architecture == "ModernBertForTokenClassification" else None
    worst = max(token_false or [0])
    return {
        "count": encoded.input_ids.shape[1],
        "probabilities": shares[0, family.classes].tolist() if token_false is None else [1 - worst, worst],
        "summary": summary[:4].tolist(),
        "states": states[positions, -1].tolist(),  # the last channel of each claim token
        "tokenFalse": token_false,
    }


def readings(model: Any, family: Family) -> list[dict[str, Any]]:
    tokenizer = load_tokenizer(family.tokenizer)
    return [reading(model.eval(), tokenizer, family, *pair) for pair in PAIRS]


def random_model(family: Family) -> tuple[Any, dict[str, list[int]]]:
    kind = getattr(transformers, family.architecture)
    model = kind(kind.config_class(**family.config, architectures=[family.architecture]))
    if hasattr(model, "lm_head"):  # Flan-T5 has its own, which the constructor ties to the embeddings
        model.lm_head.weight = torch.nn.Parameter(model.lm_head.weight.clone())
    shapes = {}
    for name, parameter in model.named_parameters():
        saved = f"t5.{name}" if family.name == "hhem" else name
        shapes[saved] = list(parameter.shape)
        parameter.copy_(seeded(saved, shapes[saved]))
    return model, shapes


def family_golden(family: Family) -> dict[str, Any]:
    model, shapes = random_model(family)
    return {
        "name": family.name,
        "model": family.tokenizer[0],
        "revision": family.tokenizer[1],
        "config": json.loads(model.config.to_json_string()),
        "shapes": shapes,
        "readings": readings(model, family),
    }


def write_tiny_tokenizer() -> int:
    """Trains the kind of tokenizer that Gemma and mmBERT have, BPE that falls back on bytes. Returns its size."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = tokenizers.normalizers.Replace(" ", "▁")
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    reserved = ["<unk>", "<bos>", "<eos>"] + [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = tokenizers.trainers.BpeTrainer(vocab_size=480, special_tokens=reserved, show_progress=False)
    tokenizer.train_from_iterator([text for pair in PAIRS for text in pair], trainer)
    content = json.loads(tokenizer.to_str())
    content["added_tokens"] = content["added_tokens"][:3]
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(content))
    tokenizer.add_tokens([tokenizers.AddedToken(text, normalized=False) for text in ["\n", "\n\n", "▁▁"]])
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("<eos>", 2), ("<bos>", 1))
    tokenizer.save(str(TINY / "tokenizer.json"), pretty=False)
    return int(tokenizer.get_vocab_size())


def tiny_golden() -> list[dict[str, Any]]:
    """Writes one small model both as PyTorch saves it and as it exports it."""
    TINY.mkdir(parents=True, exist_ok=True)
    config = SIZES | NLI | {"hidden_size": 8, "vocab_size": write_tiny_tokenizer()}
    family = Family("tiny", "BertForSequenceClassification", TINY_SOURCE, config, classes=[2, 1, 0])
    model, _ = random_model(family)
    model.eval().config.to_json_file(TINY / "config.json")
    torch.save(model.state_dict(), TINY / "pytorch_model.bin")
    example = load_tokenizer(family.tokenizer)(*PAIRS[0], return_tensors="pt")
    names = ["input_ids", "attention_mask", "token_type_ids"]
    torch.onnx.export(
        model,
        tuple(example[name] for name in names),
        TINY / "model.onnx",
        input_names=names,
        output_names=["logits"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
        dynamo=False,
    )
    return readings(model, family)


def default_golden() -> list[dict[str, Any]]:
    name, revision = DEBERTA
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name, revision=revision, dtype="float32")
    return readings(model, Family(name, type(model).__name__, DEBERTA, {}, classes=[0, 1, 2]))


def write(path: Path, content: dict[str, Any]) -> None:
    """Writes one line for each item of each list, with floats cut to five significant digits."""
    rounded = json.loads(json.dumps(content), parse_float=lambda text: float(f"{float(text):.5g}"))
    lists = [
        f'"{key}": [\n' + ",\n".join(json.dumps(item, separators=(",", ":")) for item in items) + "\n]"
        for key, items in rounded.items()
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text("{" + ",\n".join(lists) + "}\n")


def main() -> None:
    torch.set_grad_enabled(False)
    models = {
        "pairs": [{"premise": premise, "claim": claim} for premise, claim in PAIRS],
        "tiny": tiny_golden(),
        "default": default_golden(),
        "families": [family_golden(family) for family in FAMILIES],
    }
    write(PACKAGE / "testdata" / "goldens.json", models)
    cases = {"texts": AWKWARD, "tokenizers": [tokenizer_golden(source) for source in [*TOKENIZERS, TINY_SOURCE]]}
    write(PACKAGE / "internal" / "tokenizer" / "testdata" / "goldens.json", cases)


if __name__ == "__main__":
    main()
