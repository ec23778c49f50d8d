"""The usual Python way to check answers: an NLI model in fp32 on each sentence against the context.

It reads a JSON list of answers from standard input, and prints the wall and CPU seconds that each
took, without start-up. The one argument is the number of threads.
"""

import json
import sys
import time
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
REVISION = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"
WINDOW = 512


def least_support(tokenizer: Any, model: Any, context: str, sentences: list[str]) -> float:
    """Return the entailment probability of the worst sentence.

    Sentences go one at a time, which on a CPU is faster than a padded batch.
    """
    least = 1.0
    for sentence in sentences:
        inputs = tokenizer(context, sentence, truncation=True, max_length=WINDOW, return_tensors="pt")
        with torch.inference_mode():
            probabilities = model(**inputs).logits.softmax(-1)[0]
        least = min(least, float(probabilities[model.config.label2id["entailment"]]))
    return least


def main() -> None:
    """Time each answer."""
    torch.set_num_threads(int(sys.argv[1]))
    tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
    model = AutoModelForSequenceClassification.from_pretrained(MODEL, revision=REVISION, dtype=torch.float32).eval()
    least_support(tokenizer, model, "The first call is slow.", ["It is not timed."])
    answers = json.load(sys.stdin)
    costs = []
    for done, answer in enumerate(answers, 1):
        context = "\n".join(context["text"] for context in answer["contexts"] or [])
        wall, cpu = time.perf_counter(), time.process_time()
        least_support(tokenizer, model, context, [claim["text"] for claim in answer["claims"]])
        costs.append({"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu})
        if done % 10 == 0:
            print(f"Python peer: {done} of {len(answers)} answers", file=sys.stderr)
    json.dump(costs, sys.stdout)


if __name__ == "__main__":
    main()
