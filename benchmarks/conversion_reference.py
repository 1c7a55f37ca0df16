"""What transformers makes of some prompts. Run by conversion.py in an environment that has torch and not the kit."""

import json
import sys

import torch
import transformers

TOP = 5


def readings(folder: str, prompts: list[str]) -> list[dict[str, object]]:
    # AutoTokenizer would rebuild SmolLM2's as GPT-2's, without the published step that splits off digits.
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    rows = []
    for prompt in prompts:
        ids = tokenizer.encode(prompt, add_special_tokens=False)
        with torch.inference_mode():
            top = model(torch.tensor([ids]), logits_to_keep=1).logits[0, -1].softmax(-1).topk(TOP)
        texts = [tokenizer.decode([id_], clean_up_tokenization_spaces=False) for id_ in top.indices.tolist()]
        rows.append({"tokens": len(ids), "top": list(zip(texts, top.values.tolist(), strict=True))})
    return rows


if __name__ == "__main__":
    versions = f"transformers {transformers.__version__}, torch {torch.__version__}"
    json.dump({"versions": versions, "readings": readings(sys.argv[1], json.load(sys.stdin))}, sys.stdout)
