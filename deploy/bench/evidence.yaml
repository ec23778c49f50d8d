# The evidence corrector, by text signals alone. Needs no key, no GPU and no download.
# Its judge is its own detector, which flatters it. published.yaml has an independent one.
output_path: output/evidence
eval_datasets:
  - deploy/bench/support.csv
pipeline:
  - EvidenceCorrector:
      model_name: Evidence
      model: none
  - Rouge:
      model_name: Rouge#L
      context_column: claim
  - Detector:
      model_name: Detector#signals
      model: none
