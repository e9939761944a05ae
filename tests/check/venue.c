/* A venue that keeps its books by hand, with a fault of the manifest's choice. It holds the share
 * of its equity that the action names, and trades at the close. */
#include <envrack/envrack.h>
#include <envrack/trading/contract.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { EQUITY, CASH, POSITION, FEES, CHARGES, VALUE, UNREALIZED, ENTRY, PRICE, COUNT, SIZE };

typedef struct {
  char fault[32];
  int sends_events;
} venue;

static int has(const venue* self, const char* fault) { return strcmp(self->fault, fault) == 0; }

static envrack_status create(const envrack_component* self, const envrack_host* host,
                             void** model) {
  static const char* const names[] = {"equity",  "cash",           "position",       "fees",
                                      "charges", "position_value", "unrealized_pnl", "entry_price"};
  venue* made = calloc(1, sizeof *made);
  (void)self;
  if (made == NULL) return ENVRACK_FAILED;
  snprintf(made->fault, sizeof made->fault, "%s", host->parameter(host, "fault")->text);
  made->sends_events = host->parameter(host, "events")->number != 0;
  for (int i = EQUITY; i <= ENTRY; ++i) {
    const envrack_signal signal = {.struct_size = sizeof signal,
                                   .type = ENVRACK_F64,
                                   .name = names[i],
                                   .low = -HUGE_VAL,
                                   .high = HUGE_VAL};
    host->declare(host, &signal);
  }
  const envrack_value market = {
      .struct_size = sizeof market, .kind = ENVRACK_VALUE_TEXT, .text = "market"};
  const envrack_value* const abilities[] = {&market, NULL};
  const envrack_value list = {
      .struct_size = sizeof list, .kind = ENVRACK_VALUE_LIST, .items = abilities};
  host->publish_constant(host, ENVRACK_TRADING_SUPPORTS, &list);
  host->use(host, "price", ENVRACK_F64, 1, ENVRACK_READ);
  host->use(host, "order_count", ENVRACK_I64, 1, ENVRACK_READ);
  host->use(host, "order_size", ENVRACK_F64, 1, ENVRACK_READ);
  *model = made;
  return ENVRACK_OK;
}

static double* at(const envrack_lanes* lanes, int signal, uint32_t lane) {
  return (double*)lanes->columns[signal] + lane;
}

static envrack_status reset(const void* model, const envrack_lanes* lanes) {
  (void)model;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i)
    *at(lanes, EQUITY, i) = *at(lanes, CASH, i) = 1000;
  return ENVRACK_OK;
}

static void tell(const venue* self, const envrack_lanes* lanes, uint32_t lane, double quantity,
                 double price) {
  char json[200];
  const int digits = has(self, "rounded") ? 8 : 17;
  if (!self->sends_events || !lanes->recording) return;
  if (*at(lanes, CHARGES, lane) != 0 && !has(self, "silent_charge")) {
    lanes->emit(lanes, lane, "charge", "{\"amount\": 0.25}");
  }
  if (quantity == 0 || has(self, "silent_fills") || (quantity < 0 && has(self, "silent_sales")))
    return;
  if (lanes->step[lane] == 1 && lanes->episode[lane] == 0 && has(self, "silent_start")) return;
  snprintf(json, sizeof json,
           "{\"cause\": \"%s\", \"quantity\": %.*g, \"price\": %.17g, \"%s\": %.17g%s",
           has(self, "maker_rebate") ? "limit" : "market", digits, quantity, price,
           has(self, "no_field") ? "cost" : "fee", *at(lanes, FEES, lane),
           has(self, "no_json") ? "" : "}");
  lanes->emit(lanes, lane, "fill", json);
}

static envrack_status step(const void* model, const envrack_lanes* lanes) {
  const venue* self = model;
  for (uint32_t i = lanes->begin; i < lanes->end; ++i) {
    const double price = *at(lanes, PRICE, i);
    double* cash = at(lanes, CASH, i);
    double* held = at(lanes, POSITION, i);
    const int sent = ((const int64_t*)lanes->columns[COUNT])[i] > 0 && !has(self, "idle");
    double* entry = at(lanes, ENTRY, i);
    double quantity = sent ? *at(lanes, SIZE, i) * (*cash + *held * price) / price - *held : 0;
    if (has(self, "oversold") && quantity < 0) quantity *= 3;
    const int favoured = has(self, quantity > 0 ? "cheap_buys" : "dear_sales");
    const double dealt = price * (1 - (favoured ? copysign(0.05, quantity) : 0));
    const double rate = has(self, "taker_rebate") || has(self, "maker_rebate") ? -0.001 : 0.001;
    const double fee = *at(lanes, FEES, i) = rate * fabs(quantity) * dealt;
    const double charge = *at(lanes, CHARGES, i) = *held != 0 ? 0.25 : 0;
    if (quantity > 0 && *held >= 0)
      *entry = (*held * *entry + quantity * dealt) / (*held + quantity);
    *cash -= quantity * dealt + charge + (has(self, "unpaid_fee") ? 0 : fee);
    *held += quantity * (has(self, "extra_units") && quantity > 0 ? 1.1 : 1);
    if (has(self, "gift") && *held == 0 && quantity == 0) *cash += 0.01;
    *at(lanes, EQUITY, i) = *cash + *held * price * (has(self, "overvalued") ? 1.1 : 1);
    *at(lanes, VALUE, i) = has(self, "no_value") ? 0 : fabs(*held) * price;
    *at(lanes, UNREALIZED, i) = *held * (price - *entry) * (has(self, "gain_as_loss") ? -1 : 1);
    tell(self, lanes, i, quantity, dealt);
    if (has(self, "hidden_fee")) *at(lanes, FEES, i) = 0;
  }
  return ENVRACK_OK;
}

static const envrack_component by_hand = {
    .struct_size = sizeof by_hand,
    .kind = ENVRACK_KIND_EXCHANGE,
    .name = "by_hand",
    .version = "1.0.0",
    .summary = "Keeps its own books.",
    .schema =
        "{\"properties\": {\"fault\": {\"default\": \"none\"}, \"events\": {\"default\": true}}}",
    .create = create,
    .destroy = free,
    .reset = reset,
    .step = step};

ENVRACK_C_PLUGIN(&by_hand)
