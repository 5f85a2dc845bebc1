"""Tiny random timm and transformers models, saved as the hub's cache keeps the real ones."""

import timm
import transformers as T

TOWER = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
VISION = {**TOWER, "image_size": 32, "patch_size": 8}
TEXT = {**TOWER, "vocab_size": 12}
SQUARE = {"height": 32, "width": 32}
COLOURS = {"image_mean": [0.2, 0.4, 0.7], "image_std": [0.3, 0.6, 0.2]}
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "red", "blue", "small", "circle", "square", "star"]
SPECIAL = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}


def folder_for(hub, name):
    repository, commit = hub / f"models--{name.replace('/', '--')}", "0" * 40
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(commit)
    (repository / "snapshots" / commit).mkdir(parents=True)
    return repository / "snapshots" / commit


def save(hub, name, *pieces):
    """A model, with its processor or tokenizer."""
    folder = folder_for(hub, name)
    for piece in pieces:
        piece.save_pretrained(folder)
    return folder


def save_timm(hub, name, architecture, size, **options):
    network = timm.create_model(architecture, **options).eval()
    network.pretrained_cfg |= {"input_size": (3, size, size), "mean": (0.2, 0.4, 0.7), "std": (0.3, 0.6, 0.2)}
    timm.models.save_for_hf(network, folder_for(hub, name), model_args=options, safe_serialization=True)
    return network


def square():
    return T.ViTImageProcessor(size=SQUARE, **COLOURS)


def vit():
    return T.ViTForImageClassification(T.ViTConfig(**VISION)).eval(), square()


def siglip():
    return T.SiglipModel(T.SiglipConfig(text_config=TEXT, vision_config=VISION)).eval(), T.SiglipImageProcessor(
        size=SQUARE
    )


def tokenizer():
    return T.BertTokenizer(vocab={word: number for number, word in enumerate(WORDS)})


def blip():
    text = {**TEXT, **SPECIAL, "sep_token_id": 3, "encoder_hidden_size": 16, "initializer_range": 0.5}
    config = T.BlipConfig(text_config=text, vision_config={**VISION, "initializer_range": 0.5}, initializer_range=0.5)
    return T.BlipForConditionalGeneration(config), T.BlipProcessor(T.BlipImageProcessor(size=SQUARE), tokenizer())


def git():
    config = T.GitConfig(vision_config=VISION, initializer_range=0.5, **TEXT, **SPECIAL)
    images = T.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=SQUARE)
    return T.GitForCausalLM(config), T.GitProcessor(images, tokenizer())


def vit_gpt2():
    decoder = T.GPT2Config(vocab_size=12, n_embd=16, n_layer=1, n_head=2, initializer_range=0.5, **SPECIAL)
    config = T.VisionEncoderDecoderConfig.from_encoder_decoder_configs(T.ViTConfig(**VISION), decoder)
    model = T.VisionEncoderDecoderModel(config)
    model.generation_config.update(decoder_start_token_id=2, **SPECIAL)
    return model, square(), tokenizer()
