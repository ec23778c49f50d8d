# The default corrector on two published sets, judged by HHEM a sentence at a time, before and after.
# Needs no key and no GPU. It downloads the sets and two models, and takes hours on a few cores.
output_path: output/published
eval_datasets:
  - RAGTruth
  - FaithBench
pipeline:
  - Sentencizer:
      input_column: claim
      output_column: sentences
  - HHEM:
      model_name: Before # Not a name that votes.
      claim_column: sentences
  - EvidenceCorrector:
      model_name: Evidence
  - Sentencizer:
      output_column: corrected_sentences
  - HHEM:
      model_name: HHEM#sentence
      claim_column: corrected_sentences
  - Rouge:
      model_name: Rouge#L
      context_column: claim
