exports_files([
    "decoder_4bit.onnxtxt",
    "transformer_block.onnxtxt",
])
