exports_files(["transformer_block.onnxtxt"])
