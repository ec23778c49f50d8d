# The baseline: the answers as they are. Needs no key, no GPU and no download.
# support.csv is made up and model-labelled. Paths count from where you run the command.
output_path: output/identity
eval_datasets:
  - deploy/bench/support.csv
pipeline:
  - IdenticalCorrectionModel:
      model_name: Identity
  - Rouge:
      model_name: Rouge#L
      context_column: claim
  - Detector:
      model_name: Detector#signals
      model: none
