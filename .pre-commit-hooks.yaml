- id: irvalidate
  name: irvalidate
  description: Checks that model files are sound, and keep to the policy of .irvalidate.json.
  entry: irvalidate --force-exclude
  language: python
  files: (?i)\.(irp|onnx|tflite|circle|mnn|ms|tmfile|tgpack|ort|pte)$
  require_serial: true # it has threads of its own, and one summary
