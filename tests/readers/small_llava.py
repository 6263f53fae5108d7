"""Save a minute LLaVA with random weights. This runs in LLaMA-Factory's environment, which knows no small VLM."""

import sys

import transformers as hf

words, folder = sys.argv[1:]
tokenizer = hf.AutoTokenizer.from_pretrained(words, pad_token="<|endoftext|>")
tokenizer.add_special_tokens({"additional_special_tokens": ["<image>"]})
sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
config = hf.LlavaConfig(
    vision_config=hf.CLIPVisionConfig(image_size=56, patch_size=14, **sizes),
    text_config=hf.LlamaConfig(vocab_size=len(tokenizer), **sizes),
    image_token_index=tokenizer.convert_tokens_to_ids("<image>"),
)
hf.LlavaForConditionalGeneration(config).save_pretrained(folder)
images = hf.CLIPImageProcessor(size={"shortest_edge": 56}, crop_size={"height": 56, "width": 56})
features = {"patch_size": 14, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
hf.LlavaProcessor(images, tokenizer, **features).save_pretrained(folder)
