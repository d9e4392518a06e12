#include "model_shape.hpp"

#include <fmt/format.h>

#include <weft/base/detail/text.hpp>

#include "llm_keys.hpp"

namespace weft {
namespace {

/// The keys that a shipped model sets. The others keep their defaults.
using ModelKeys = std::map<std::string, std::string>;

ModelKeys gpt_keys(const char* layers, const char* width, const char* heads,
                   const char* vocabulary = "51200") {
  return {{"layers", layers},         {"width", width},     {"heads", heads},
          {"vocabulary", vocabulary}, {"sequence", "2048"}, {"tied_embeddings", "true"}};
}

ModelKeys gated_keys(const char* layers, const char* width, const char* heads,
                     const char* feed_forward, ModelKeys own = {}) {
  own.insert({{"layers", layers},
              {"width", width},
              {"heads", heads},
              {"feed_forward", feed_forward},
              {"gated", "true"},
              // These are Llama 3's values. They apply unless `own` has others.
              {"kv_heads", "8"},
              {"vocabulary", "128256"},
              {"sequence", "8192"}});
  return own;
}

const std::map<std::string, ModelKeys> kShippedModels{
    {"gpt3_175b", gpt_keys("96", "12288", "96", "50257")},
    {"megatron_22b", gpt_keys("48", "6144", "64")},
    {"megatron_175b", gpt_keys("96", "12288", "96")},
    {"megatron_530b", gpt_keys("105", "20480", "128")},
    {"megatron_1t", gpt_keys("128", "25600", "160")},
    {"llama3_8b", gated_keys("32", "4096", "32", "14336")},
    {"llama3_70b", gated_keys("80", "8192", "64", "28672")},
    {"llama3_405b", gated_keys("126", "16384", "128", "53248")},
    {"mixtral_8x7b",
     gated_keys("32", "4096", "32", "14336",
                {{"vocabulary", "32000"}, {"sequence", "32768"}, {"experts", "8"}})},
    // This model has latent attention. Plain attention with nearly as many weights stands in for
    // it.
    {"deepseek_v3", gated_keys("61", "7168", "128", "18432",
                               {{"kv_heads", "128"},
                                {"vocabulary", "129280"},
                                {"sequence", "4096"},
                                {"experts", "256"},
                                {"top_k", "8"},
                                {"shared_experts", "1"},
                                {"expert_width", "2048"},
                                {"dense_layers", "3"}})}};

std::vector<std::string> shipped_model_names() {
  std::vector<std::string> names;
  names.reserve(kShippedModels.size());
  for (const auto& entry : kShippedModels) names.push_back(entry.first);
  return names;
}

Declaration shape_key(const std::string& name, const std::string& default_text,
                      const std::string& description) {
  Declaration key = llm_key(name, default_text, description);
  for (const auto& [model, keys] : kShippedModels) {
    if (const auto own = keys.find(name); own != keys.end())
      key.default_when("traffic.*.model", model, own->second);
  }
  return key;
}

Declaration expert_key(const std::string& name, const std::string& default_text,
                       const std::string& description) {
  return shape_key(name, default_text, description).unless("traffic.*.experts", {"0"});
}

const ChoiceParameter kModelName =
    llm_key("model", "custom",
            "A published model, which gives the defaults of the keys for the model's shape.")
        .one_from([] {
          std::vector<std::string> names = shipped_model_names();
          names.insert(names.begin(), "custom");
          return names;
        });
const IntegerParameter kModelLayers =
    shape_key("layers", "", "The number of transformer layers.").between("1", "10000");
const IntegerParameter kModelWidth =
    shape_key("width", "",
              "The hidden size: the number of elements that one token has between layers.")
        .between("1", "262144");
const IntegerParameter kModelHeads =
    shape_key("heads", "", "The number of attention heads.").between("1", "4096");
const IntegerParameter kModelKvHeads =
    shape_key("kv_heads", "auto",
              "The number of heads for keys and values. `auto` is as many as `heads`.")
        .between("1", "4096")
        .or_word("auto");
const IntegerParameter kModelFeedForward =
    shape_key("feed_forward", "auto",
              "The inner width of a feed-forward block. `auto` is four times `width`.")
        .between("1", "1048576")
        .or_word("auto");
const FlagParameter kModelGated = shape_key(
    "gated", "false", "A feed-forward block has three matrices, as with SwiGLU, and not two.");
const IntegerParameter kModelVocabulary =
    shape_key("vocabulary", "0",
              "The number of different tokens. 0 leaves out the embedding and the output layer.")
        .between("0", "10000000");
const FlagParameter kModelCausal =
    llm_key("causal", "false",
            "Attention skips the masked half of its scores, and `mfu` does not count them.");
const FlagParameter kModelTied =
    shape_key("tied_embeddings", "false", "The output layer uses the embedding's weights.")
        .unless("traffic.*.vocabulary", {"0"});
const IntegerParameter kModelSequence =
    shape_key("sequence", "2048", "Tokens in a sequence.").between("1", "16777216");
const IntegerParameter kModelExperts =
    shape_key("experts", "0", "Routed experts in each expert layer. 0 makes a dense model.")
        .between("0", "4096");
const IntegerParameter kModelTopK =
    expert_key("top_k", "2", "The number of routed experts that each token goes to.")
        .between("1", "4096");
const IntegerParameter kModelSharedExperts =
    expert_key("shared_experts", "0",
               "The number of further experts that every token uses, on its own GPU.")
        .between("0", "4096");
const IntegerParameter kModelExpertWidth =
    expert_key("expert_width", "auto", "The inner width of an expert. `auto` is `feed_forward`.")
        .between("1", "1048576")
        .or_word("auto");
const IntegerParameter kModelDenseLayers =
    expert_key("dense_layers", "0", "How many of the first layers have no experts.")
        .between("0", "9999");

}  // namespace

ModelShape::ModelShape(const SourceContext& context) {
  const Settings& settings = context.settings;
  const Names& names = context.names;
  if (settings.get(kModelName, names) == "custom" &&
      !settings.is_given(Settings::fill_names("traffic.*.layers", names))) {
    refuse_key(context, kModelName, "the model has no shape",
               "give layers, width and heads, or set model to " +
                   list_alternatives(shipped_model_names()));
  }
  dense_layers = layers = settings.get(kModelLayers, names);
  width = settings.get(kModelWidth, names);
  heads = settings.get(kModelHeads, names);
  kv_heads = settings.find(kModelKvHeads, names).value_or(heads);
  feed_forward = settings.find(kModelFeedForward, names).value_or(4 * width);
  is_gated = settings.get(kModelGated, names);
  vocabulary = settings.get(kModelVocabulary, names);
  ties_embeddings = settings.get(kModelTied, names);
  is_causal = settings.get(kModelCausal, names);
  sequence = settings.get(kModelSequence, names);
  experts = settings.get(kModelExperts, names);
  if (width % heads != 0) {
    refuse_key(context, kModelHeads,
               fmt::format("a width of {} does not divide among {} heads", width, heads),
               "make the width a multiple of the heads");
  }
  if (heads % kv_heads != 0) {
    refuse_key(context, kModelKvHeads,
               fmt::format("{} heads do not divide among {} of keys and values", heads, kv_heads),
               "make heads a multiple of kv_heads");
  }
  if (experts > 0) read_experts(context);
  if (parameters() > 1e15)
    throw ValueError("the model has more than 10^15 parameters", "make it smaller");
}

void ModelShape::read_experts(const SourceContext& context) {
  const Settings& settings = context.settings;
  const Names& names = context.names;
  top_k = settings.get(kModelTopK, names);
  shared_experts = settings.get(kModelSharedExperts, names);
  const auto own_width = settings.find(kModelExpertWidth, names);
  expert_width = own_width.value_or(feed_forward);
  dense_layers = settings.get(kModelDenseLayers, names);
  if (top_k > experts) {
    refuse_key(context, kModelTopK,
               fmt::format("a token cannot go to {} of {}", top_k, counted(experts, "expert")),
               "lower top_k, or add experts");
  }
  if (dense_layers >= layers) {
    refuse_key(context, kModelDenseLayers,
               fmt::format("with {} of {} dense, none has experts", dense_layers,
                           counted(layers, "layer")),
               "lower dense_layers, or set experts = 0");
  }
  if (own_width && dense_layers == 0 &&
      settings.is_changed(Settings::fill_names("traffic.*.feed_forward", names))) {
    refuse_key(context, kModelFeedForward, "it has no effect while every layer has experts",
               "remove it, or set dense_layers");
  }
}

double ModelShape::layer_weights(std::int64_t routed_experts) const {
  return static_cast<double>(layers) * attention_weights() +
         static_cast<double>(dense_layers) * feed_forward_weights(feed_forward) +
         static_cast<double>(expert_layers()) *
             (router_and_shared_weights() +
              static_cast<double>(routed_experts) * feed_forward_weights(expert_width));
}

double ModelShape::parameters() const {
  return layer_weights(experts) + (ties_embeddings ? 1 : 2) * embedding_weights();
}

/// Each weight takes a multiplication and an addition, and the backward pass takes twice the
/// forward pass. The embedding is only looked up, so the vocabulary counts once, for the output
/// layer.
double ModelShape::operations_per_token() const {
  return 3 * (2 * (layer_weights(top_k) + embedding_weights()) +
              static_cast<double>(layers) * attention_operations());
}

}  // namespace weft
