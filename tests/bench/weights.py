"""Published networks, from Hugging Face or its local cache."""


def resnet(depth: int) -> str:
    from huggingface_hub import hf_hub_download
    return str(hf_hub_download(f"timm/resnet{depth}.a1_in1k", "model.safetensors"))
