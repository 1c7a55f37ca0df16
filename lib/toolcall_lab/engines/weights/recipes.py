"""Chooses the converter for a model from its small files, so that a refusal comes before the weights are downloaded.

A recipe is what the kit's converter needs to know of one architecture. Recipes are in the model families' data files.
"""

from pathlib import Path

from toolcall_lab.engines.downloads import chat_template, from_hugging_face, json_file
from toolcall_lab.engines.llama_cpp import quantizer
from toolcall_lab.engines.weights.names import MODEL_FILES, OLLAMA_LEVELS, PULL_INSTEAD, SMALL_FILES
from toolcall_lab.engines.weights.tokenizer import pretokenizer_steps
from toolcall_lab.errors import LabError
from toolcall_lab.families.family import FAMILIES, Import
from toolcall_lab.records import Json

# The first line of this file says where the list is from.
OLLAMA_ARCHITECTURES = Path(__file__).with_name("ollama_architectures.txt").read_text().splitlines()[1:]
RECIPES = {name: recipe for family in FAMILIES.values() for name, recipe in family.imports.items()}


def choose_recipe(repo: str, tag: str) -> Import | None:
    """Returns the recipe for the kit's converter, or None if Ollama's is to be used. It raises if neither can be."""
    architecture = _architecture(repo)
    ollama_converts = architecture in OLLAMA_ARCHITECTURES
    if not ollama_converts and architecture not in RECIPES:
        raise LabError(f"{repo} is a {architecture}, which neither Ollama nor the kit converts. {PULL_INSTEAD}.")
    folder = from_hugging_face(repo, SMALL_FILES)
    if not (folder / "tokenizer.json").exists():
        raise LabError(f"An import needs tokenizer.json, which {repo} lacks. {PULL_INSTEAD}.")
    if ollama_converts and tag in OLLAMA_LEVELS:
        return None

    obstacle = _obstacle_to_converting(folder, architecture)
    if obstacle:
        remedy = PULL_INSTEAD
        if ollama_converts:
            remedy += f", or choose a level of Ollama's converter ({', '.join(OLLAMA_LEVELS)})"
        raise LabError(f"The kit cannot convert {repo}: {obstacle}. {remedy}.")
    if not tag.endswith("f16"):
        quantizer()  # if it cannot be installed, the download is spared
    return RECIPES[architecture]


def download_weights(repo: str) -> Path:
    """Returns a folder with all of a model's files."""
    folder = from_hugging_face(repo, MODEL_FILES)
    if not any(folder.glob("*.safetensors")):
        raise LabError(f"An import needs safetensors weights, which {repo} lacks. {PULL_INSTEAD}.")
    return folder


def template_to_keep(repo: str) -> str | None:
    """Returns the model's published Jinja template, if its architecture is one that only the kit converts."""
    architecture = _architecture(repo)
    if architecture in RECIPES and architecture not in OLLAMA_ARCHITECTURES:
        return chat_template(repo, required=False) or None
    return None


def gguf_settings(folder: Path, recipe: Import) -> dict[str, int | float]:
    """Returns the numbers in a model's config.json under GGUF's names, and refuses what the file would not express."""
    config = json_file(folder / "config.json")
    config |= config.get("rope_parameters") or {}  # where transformers 5 keeps them
    _check_assumptions(config, json_file(folder / "tokenizer.json"), recipe)

    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    settings = {
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "vocab_size": config["vocab_size"],
        "attention.head_count": heads,
        "attention.head_count_kv": config.get("num_key_value_heads") or heads,
        "attention.key_length": head_size,
        "attention.value_length": head_size,
        "rope.dimension_count": head_size,
        "attention.layer_norm_rms_epsilon": float(config["rms_norm_eps"]),
        "rope.freq_base": float(config["rope_theta"]),
    }
    for gguf_name, config_name in recipe.settings.items():
        settings[gguf_name] = float(config[config_name])
    return settings


def _check_assumptions(config: Json, tokenizer: Json, recipe: Import) -> None:
    """Raises if a model differs from what the kit's converter takes for granted."""
    actual = config | {"pre_tokenizer": pretokenizer_steps(tokenizer), "normalizer": tokenizer.get("normalizer")}
    assumed = {
        "pre_tokenizer": recipe.steps,
        "hidden_act": "silu",
        "rope_type": "default",
        "normalizer": None,
        "rope_scaling": None,
        "sliding_window": None,
        "quantization_config": None,
        "attention_bias": False,
        "mlp_bias": False,
        # llama.cpp leaves rotary embedding out of every fourth layer of SmolLM3, whatever the file says.
        "no_rope_layer_interval": 4,
        "no_rope_layers": [0 if layer % 4 == 3 else 1 for layer in range(config["num_hidden_layers"])],
    }
    differences = []
    for key, value in assumed.items():
        if key in actual and actual[key] != value:
            differences.append(f"its {key} is {actual[key]}")
    if differences:
        raise LabError(", and ".join(differences))


def _obstacle_to_converting(folder: Path, architecture: str) -> str | None:
    """Returns the reason why the kit's converter cannot take a model, or None if it can."""
    if architecture not in RECIPES:
        return f"it is a {architecture}"
    try:
        gguf_settings(folder, RECIPES[architecture])
    except KeyError as error:
        return f"its config.json lacks {error}"
    except (TypeError, ValueError) as error:
        return str(error)
    return None


def _architecture(repo: str) -> str:
    config = json_file(from_hugging_face(repo, ["config.json"]) / "config.json")
    match config.get("architectures"):
        case [str(name), *_]:
            return name
    raise LabError(f"{repo} has no config.json that names its architecture. {PULL_INSTEAD}.")
