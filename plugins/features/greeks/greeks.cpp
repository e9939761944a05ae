// Feature `greeks`: the risk of each option, or of the whole book.
#include <envrack/envrack.hpp>
#include <envrack/trading/bars.hpp>
#include <envrack/trading/orders.hpp>

namespace envrack::trading {
namespace {

class Greeks {
 public:
  static constexpr About about{
      .kind = Kind::feature,
      .name = "greeks",
      .summary = "The Greeks of each option at the newest close, or their sums over the positions.",
      .schema = R"({"type": "object", "properties": {
        "outputs": {"type": "array", "minItems": 1, "uniqueItems": true,
          "items": {"enum": ["delta", "gamma", "theta", "vega", "rho", "volatility", "years"]},
          "default": ["delta", "gamma", "theta", "vega", "rho"],
          "description": "The values to show, in this order. Theta is for a year, and vega and rho for a change of 1, that is of 100 points."},
        "held": {"type": "boolean", "default": false,
          "description": "Sum each output over the positions, times the multiplier, and leave out the symbol axis."}
      }})"};

  explicit Greeks(Setup& setup) : bar_(setup.input<std::int64_t>("bar")) {
    const std::vector<std::string> symbols = symbols_of(setup);
    const Table bars = trading::execution_bars(setup);
    const Value outputs = setup.parameter("outputs");
    const bool held = setup.parameter("held").boolean();
    assets_ = symbols.size();
    rows_ = bars.rows();
    for (const Value& output : outputs.items()) {
      const std::string name = output.text();
      const envrack_column* column = bars.find_column(name);
      if (column == nullptr || column->width != assets_) {
        throw Refusal("the env's bars have no " + name + "; make them with the source \"options\"");
      }
      if (held && (name == "volatility" || name == "years")) {
        output.refuse(name +
                      " does not add up over positions; remove it, or set \"held\" to false");
      }
      columns_.push_back(bars.values(name, "outputs").data());
    }
    Signal signal{
        .description = held ? "The Greeks of all positions together" : "Each option's Greeks",
        .shape = {columns_.size()},
        .labels = {outputs.texts()}};
    if (held) {
      position_ = setup.input<double>("position", assets_);
      point_value_ = setup.input<double>("point_value", assets_);
    } else if (assets_ > 1) {
      signal.shape.insert(signal.shape.begin(), assets_);
      signal.labels.insert(signal.labels.begin(), symbols);
    }
    out_ = setup.observation(signal);
  }

  void observe(const Lanes& lanes) const {
    const std::size_t count = columns_.size();
    for (const std::size_t lane : lanes) {
      const std::size_t row = trading::bar_row(lanes, bar_, lane, rows_) * assets_;
      for (std::size_t output = 0; output < count; ++output) {
        const double* values = columns_[output] + row;
        double sum = 0;
        for (std::size_t asset = 0; asset < assets_; ++asset) {
          const std::size_t cell = lane * assets_ + asset;
          if (position_) {
            sum += values[asset] * lanes[position_][cell] * lanes[point_value_][cell];
          } else {
            lanes[out_][cell * count + output] = static_cast<float>(values[asset]);
          }
        }
        if (position_) lanes[out_][lane * count + output] = static_cast<float>(sum);
      }
    }
  }

 private:
  std::size_t assets_ = 1;
  std::size_t rows_ = 0;
  std::vector<const double*> columns_;
  Input<std::int64_t> bar_;
  Input<double> position_, point_value_;
  Output<float> out_;
};

}  // namespace
}  // namespace envrack::trading

ENVRACK_PLUGIN(envrack::trading::Greeks)
