# Two models on a local Ollama answer FACTS Grounding's 860 public prompts, and are ranked. Name the judges with --facts-judge.
# Documents run to 32,000 tokens, so start Ollama with OLLAMA_CONTEXT_LENGTH=49152 or more.
output_path: output/facts
eval_datasets: [FACTSGroundingPublic]
generate:
  - {model: "qwen3:8b", base_url: "http://localhost:11434/v1", limits: {timeout: 8m}}
  - {model: "gemma3:12b", base_url: "http://localhost:11434/v1", limits: {timeout: 8m}}
pipeline:
  - Pipeline: {pipeline: facts}
