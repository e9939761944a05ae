/* The trading contract: the names by which an env, an action, gates, a venue, features and rewards
 * work together. The host knows none of them. orders.hpp and account.hpp wrap it for C++.
 *
 * [A] is the asset axis, labelled with the symbols. With one asset it is left out, so that those
 * signals are scalars. [N] is the action's capacity for orders, and is left out likewise.
 *
 * A source of bars publishes a table that has a period, is stamped with each bar's start, and holds
 *   F64 open, high, low, close, volume [A]
 *   FLAG traded [A]             With several assets: 0 where one has no bar.
 *   F64 roll_from [A]           Futures that roll: on a new contract's first bar, the old one's
 *                               open. 0 on every other bar.
 *   F64 bid, ask, right (1 a call, -1 a put), strike, underlying [A], and FLAG expires [A]
 *                               Options. `expires` is 1 on the bar with which one ends.
 * If it has scaled the prices, for splits, dividends or rolls, it also publishes
 *   constant  trading.adjusted.TABLE  1, where TABLE is the table's name.
 * A live source may also publish
 *   constant  trading.live      1, so that side tables after it follow their files.
 *   constant  trading.continues_history  1 if its bars start where those of training did.
 *
 * The env publishes
 *   table     execution_bars    F64 open, high, low, close, volume [A], one row a bar that can be
 *                               stood on, known at its end. With several assets also FLAG
 *                               traded [A]: 0 where an asset has no bar, and then its prices are
 *                               its last close, or 0 before its first, and its volume is 0.
 *   constant  trading.bars      The name of the table that they were made from.
 *   constant  trading.symbols   The A symbols. One unnamed asset is "asset".
 *   constant  trading.timezone  Where its days begin: an IANA name, "UTC", or an offset such as
 *                               "-05:00". Left out, it is UTC.
 *   constant  trading.one_step  Present if a step lasts until the position is closed. The action
 *                               then sends orders on the first pass alone.
 *   constant  trading.ruin_share  The share of its first equity below which an account is ruined.
 *   signal    bar    I64        The row of the newest closed bar. A pass moves it on by one.
 *   signal    time   TIME       Its end: the moment of decision.
 *   signal    price  F64 [A]    Its close.
 *   signal    traded FLAG [A]   Its `traded`, where the table has that column.
 *
 * The venue publishes
 *   constant  trading.supports  The abilities below that it has.
 *   constant  trading.leverage  The most that its positions may be worth, as a multiple of equity.
 *   constant  trading.capital   Present if the account is a real one, which outlives episodes: its
 *                               first equity. Every episode then starts on the newest bar.
 *   constant  trading.lot.SYMBOL  If it rounds that symbol's trades down to lots: the lot. A
 *                               position can be closed whole, whatever its size.
 *   constant  trading.volume_share.SYMBOL  If it caps them: the most of a bar's volume they take.
 *   constant  trading.max_order_value  If it trims orders that are worth more: that sum.
 *   signals   equity, cash, position_value (gross), unrealized_pnl    F64
 *             position, entry_price, liquidation_price (0: none)      F64 [A]
 *             point_value   F64 [A]  What one unit gains when its price rises by 1, in the
 *                                    account's currency. Left out where that is always 1.
 *             holding_time  I64 [A]  In bars.
 *             open_orders   I64      Orders that are still working.
 *     if it publishes those orders, oldest first, with 0 in the places [M] that are free
 *             working_count I64 [A]
 *             working_id, working_unit, working_type, working_flags   I64 [A] [M]
 *             working_size, working_limit, working_stop               F64 [A] [M]
 *                                    As the order_* signals below, but the size is what is left.
 *             working_stop_loss, working_take_profit                  F64 [A]
 *                                    The position's bracket (0: none), if it supports brackets.
 *     if it books splits, for this pass
 *             split_ratio   F64 [A]  New units for each old one, or 0. A split comes after the
 *                                    pass's orders have arrived, and before they meet the new bar.
 *                                    It multiplies quantities and divides prices, and is no trade.
 *     for this episode
 *             closed_trades, winning_trades, liquidations, total_rejected_orders    I64
 *     for this step; a gate adds to the last three, and to total_rejected_orders
 *             fees, charges                                           F64
 *             filled_orders, rejected_orders, trimmed_orders          I64
 *             order_reason  I64      ENVRACK_REASON_* of the last order rejected or trimmed.
 *   events    fill    time, bar, symbol, quantity (signed), price, point_value, fee, cause,
 *                     order (its id; 0 for a forced exit or a bracket's), and if the venue knows
 *                     it, mid (the market's price before the spread, slippage and impact)
 *             charge  time, bar, symbol, amount (positive is paid), cause
 *             split   time, bar, symbol, ratio
 *             order   time, symbol, outcome (rejected, trimmed or cancelled), reason, detail,
 *                     order (its id, or 0 if it has none yet)
 *
 * The action publishes, and rewrites on every pass; a gate may edit them
 *   constant  trading.needs     The abilities that its orders need.
 *   constant  trading.sales_go_short  "yes" or "no", where only the venue decides whether a sale
 *                               opens a short. A trained policy is checked against it.
 *   signals   order_count I64
 *             order_size  F64 [N]   Signed: positive buys.
 *             order_unit  I64 [N]   ENVRACK_UNIT_*
 *     and those of these that it uses. One that is left out reads as 0.
 *             order_asset       I64 [N]   An index into the symbols.
 *             order_type        I64 [N]   ENVRACK_ORDER_*
 *             order_lifetime    I64 [N]   ENVRACK_LIFETIME_*
 *             order_limit       F64 [N]   The worst price to accept.
 *             order_stop        F64 [N]   The price that sets a stop off.
 *             order_display     F64 [N]   An iceberg: the share of a limit order that shows at a
 *                                         time. 0 shows it all.
 *             order_stop_loss   F64 [N]   A bracket: how far the price may move against, and in
 *             order_take_profit F64 [N]   favour of, the position that this order opens before it
 *                                         is closed, as positive shares of the fill price. 0: none.
 *             order_id          I64 [N]   The sender's own number for the order, which no other
 *                                         working order of its symbol has, and which lies below
 *                                         ENVRACK_FIRST_VENUE_ID. With 0 the venue gives it one.
 *                                         For a cancellation, the order to cancel, or 0 for all.
 *             order_flags       I64 [N]   A sum of ENVRACK_FLAG_*.
 *     The last two, and any that a later version adds, are declared with `edited_with` set to
 *     "order_count". A gate that drops or moves orders then has to carry them.
 *
 * With a real account, a gate keeps what must outlive the process in public, KEPT F64 signals whose
 * names start with "durable_". It must not clear them in `reset`; the venue stores them, and puts
 * them back before the gate's first `reset` after a restart.
 *
 * Abilities: "market", "limit", "stop", "stop_limit", "market_on_close", "cancel", "day",
 * "immediate_or_cancel", "iceberg", "bracket", "short", "id", "reduce_only", "post_only". A sale
 * that would go short at a venue without "short" is trimmed to what is held.
 *
 * Later versions may add names, abilities and numbers. A venue rejects an order whose unit, type or
 * lifetime it does not know as ENVRACK_REASON_INVALID.
 */
#ifndef ENVRACK_TRADING_CONTRACT_H
#define ENVRACK_TRADING_CONTRACT_H

#define ENVRACK_TRADING_ADJUSTED_PREFIX "trading.adjusted."
#define ENVRACK_TRADING_LIVE "trading.live"
#define ENVRACK_TRADING_CONTINUES_HISTORY "trading.continues_history"
#define ENVRACK_TRADING_EXECUTION_BARS "execution_bars"
#define ENVRACK_TRADING_BARS "trading.bars"
#define ENVRACK_TRADING_SYMBOLS "trading.symbols"
#define ENVRACK_TRADING_TIMEZONE "trading.timezone"
#define ENVRACK_TRADING_ONE_STEP "trading.one_step"
#define ENVRACK_TRADING_SUPPORTS "trading.supports"
#define ENVRACK_TRADING_LEVERAGE "trading.leverage"
#define ENVRACK_TRADING_CAPITAL "trading.capital"
#define ENVRACK_TRADING_LOT_PREFIX "trading.lot."
#define ENVRACK_TRADING_VOLUME_SHARE_PREFIX "trading.volume_share."
#define ENVRACK_TRADING_MAX_ORDER_VALUE "trading.max_order_value"
#define ENVRACK_TRADING_RUIN_SHARE "trading.ruin_share"
#define ENVRACK_TRADING_DURABLE_PREFIX "durable_"
#define ENVRACK_TRADING_NEEDS "trading.needs"
#define ENVRACK_TRADING_SALES_GO_SHORT "trading.sales_go_short"

/* What an order's size counts. The venue turns it into a quantity at the price that it fills at.
 * Buying power is equity x leverage, less the fee on a position of that size.
 *
 * A target is the position to end with. Only a market or market-on-close order may name one, and it
 * replaces any earlier target that is still working for its asset. */
enum {
  ENVRACK_UNIT_QUANTITY = 0, /* Units of the asset to trade. */
  ENVRACK_UNIT_NOTIONAL = 1, /* Their value in the account's currency. */
  ENVRACK_UNIT_FRACTION = 2, /* Their value as a share of buying power. */
  ENVRACK_UNIT_TARGET_FRACTION = 3,
  ENVRACK_UNIT_TARGET_QUANTITY = 4,
  ENVRACK_UNIT_TARGET_NOTIONAL = 5
};

enum {
  ENVRACK_ORDER_MARKET = 0,
  ENVRACK_ORDER_LIMIT = 1,
  ENVRACK_ORDER_STOP = 2,
  ENVRACK_ORDER_STOP_LIMIT = 3,
  ENVRACK_ORDER_MARKET_ON_CLOSE = 4,
  ENVRACK_ORDER_CANCEL = 5 /* Cancels its asset's working orders. A position keeps its bracket. */
};

enum {
  ENVRACK_LIFETIME_GOOD_TILL_CANCELLED = 0,
  ENVRACK_LIFETIME_DAY = 1,
  ENVRACK_LIFETIME_IMMEDIATE_OR_CANCEL = 2
};

#define ENVRACK_FIRST_VENUE_ID 1000000000

enum {
  /* It trades no more than closes the position as it then stands, and the rest of it ends. */
  ENVRACK_FLAG_REDUCE_ONLY = 1 << 0,
  /* A limit order that is rejected if it could trade as it arrives, and so is never a taker. */
  ENVRACK_FLAG_POST_ONLY = 1 << 1
};

/* Why an order was rejected, trimmed or cancelled. */
enum {
  ENVRACK_REASON_NONE = 0,
  ENVRACK_REASON_INVALID = 1, /* It breaks this contract, as a limit order with no price does. */
  ENVRACK_REASON_UNAFFORDABLE = 2,
  ENVRACK_REASON_NO_SHORT = 3,
  ENVRACK_REASON_TOO_SMALL = 4,
  ENVRACK_REASON_NOT_TRADING = 5,
  ENVRACK_REASON_NO_LIQUIDITY = 6,
  ENVRACK_REASON_TOO_MANY_ORDERS = 7,
  ENVRACK_REASON_EXPIRED = 8,
  ENVRACK_REASON_CANCELLED = 9,
  ENVRACK_REASON_REPLACED = 10,
  ENVRACK_REASON_VENUE = 11, /* Another rule of the venue. */
  ENVRACK_REASON_GATE = 12,  /* Another rule of a gate. */
  ENVRACK_REASON_WEIGHT_LIMIT = 13,
  ENVRACK_REASON_GROSS_LIMIT = 14,
  ENVRACK_REASON_NET_LIMIT = 15,
  ENVRACK_REASON_TURNOVER_LIMIT = 16,
  ENVRACK_REASON_LONG_ONLY = 17,
  ENVRACK_REASON_DAILY_LOSS = 18,
  ENVRACK_REASON_PATTERN_DAY_TRADER = 19,
  ENVRACK_REASON_REDUCE_ONLY = 20,
  ENVRACK_REASON_POST_ONLY = 21,
  ENVRACK_REASON_UNKNOWN_ORDER = 22, /* A cancellation names an order that is not working. */
  ENVRACK_REASON_DUPLICATE_ID = 23
};

#endif
