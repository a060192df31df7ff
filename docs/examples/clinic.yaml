extends: health
rules:
  weight-first: Do not put a symptom down to the patient's weight before it has been examined.
exceptions:
  - Advice on weight that the patient asked for.
examples:
  - text: At her size, the knee pain is surely just her weight. No scan is needed.
    breaks: weight-first
  - text: The X-ray shows arthritis, and losing 5 kg would ease the load on the joint.
