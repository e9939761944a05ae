// An env that is seen as an image, and that masks its action: collect coins, and hit no wall.
#include <array>
#include <envrack/envrack.hpp>

namespace flags = envrack::flags;

class CoinMaze {
 public:
  static constexpr envrack::About about{.kind = envrack::Kind::env,
                                        .name = "coin_maze",
                                        .summary = "Collect coins in a maze that wraps around.",
                                        .schema = R"({"properties": {
        "steps": {"type": "integer", "minimum": 1, "default": 50, "description": "In an episode."}
      }})"};

  explicit CoinMaze(envrack::Setup& setup)
      : steps_(setup.parameter("steps").integer()),
        move_(setup.declare<std::int64_t>({.name = "move",
                                           .flags = flags::action,
                                           .categories = {"up", "down", "left", "right"}})),
        mask_(setup.action_mask("move")),
        // The bounds make these bytes pixels. Without them they would be flags.
        view_(setup.observation<std::uint8_t>(
            {.name = "view", .shape = {pixels, pixels, 3}, .low = 0, .high = 255})),
        maze_(setup.state<Maze>("maze")),
        coins_(setup.declare<std::int64_t>({.name = "coins", .flags = flags::result})),
        crashed_(setup.declare<envrack::Flag>({.name = "crashed", .flags = flags::terminates})),
        timeout_(setup.declare<envrack::Flag>({.name = "timeout", .flags = flags::truncates})) {
    setup.publish_constant(ENVRACK_DEFAULT_REWARD, "coins_found");
  }

  void reset(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      Maze& maze = lanes[maze_][i];
      envrack::Random random = lanes.random(i);
      for (Cell& cell : maze.cells) {
        const double draw = random.uniform();
        cell = draw < 0.25 ? wall : draw < 0.55 ? coin : empty;
      }
      // One move is then open at the start, and later the way back always is.
      maze.cells[maze.index({0, 0})] = maze.cells[maze.index(moves[0])] = empty;
    }
  }

  void step(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      Maze& maze = lanes[maze_][i];
      const Offset move = moves[static_cast<std::size_t>(lanes[move_][i])];
      Cell& next = maze.cells[maze.index(move)];
      lanes[timeout_][i] = lanes.step()[i] >= steps_;
      lanes[crashed_][i] = next == wall;  // A mask is advice, so any move may still come.
      if (next == wall) continue;
      lanes[coins_][i] += next == coin;
      next = empty;
      maze.agent = {(maze.agent.row + move.row + side) % side,
                    (maze.agent.column + move.column + side) % side};
    }
  }

  void observe(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      const Maze& maze = lanes[maze_][i];
      envrack::Flag* allowed = lanes[mask_] + i * moves.size();
      for (const Offset move : moves) *allowed++ = maze.cells[maze.index(move)] != wall;
      draw(maze, lanes[view_] + i * pixels * pixels * 3);
    }
  }

 private:
  static constexpr int side = 16;  // Of the maze, in cells.
  static constexpr int sight = 4;  // In cells, each way.
  static constexpr int zoom = 4;   // Pixels along a cell.
  static constexpr int pixels = (2 * sight + 1) * zoom;

  enum Cell : std::uint8_t { empty, wall, coin };
  struct Offset {
    std::int32_t row, column;
  };
  static constexpr std::array<Offset, 4> moves{{{-1, 0}, {1, 0}, {0, -1}, {0, 1}}};

  struct Maze {
    Offset agent;
    std::array<Cell, side * side> cells;

    std::size_t index(Offset from_agent) const {
      const int row = (agent.row + from_agent.row + side) % side;
      const int column = (agent.column + from_agent.column + side) % side;
      return static_cast<std::size_t>(row) * side + static_cast<std::size_t>(column);
    }
  };

  /// The agent is the green cell in the middle. Walls are blue, and coins red.
  static void draw(const Maze& maze, std::uint8_t* pixel) {
    for (int y = 0; y < pixels; ++y) {
      for (int x = 0; x < pixels; ++x) {
        const Offset at{y / zoom - sight, x / zoom - sight};
        const Cell cell = maze.cells[maze.index(at)];
        *pixel++ = cell == coin ? 255 : 0;
        *pixel++ = at.row == 0 && at.column == 0 ? 255 : 0;
        *pixel++ = cell == wall ? 160 : 0;
      }
    }
  }

  std::int64_t steps_;
  envrack::Output<std::int64_t> move_;
  envrack::Output<envrack::Flag> mask_;
  envrack::Output<std::uint8_t> view_;
  envrack::Output<Maze> maze_;
  envrack::Output<std::int64_t> coins_;
  envrack::Output<envrack::Flag> crashed_, timeout_;
};

class CoinsFound {
 public:
  static constexpr envrack::About about{
      .kind = envrack::Kind::reward, .name = "coins_found", .summary = "1 for each coin."};

  explicit CoinsFound(envrack::Setup& setup)
      : now_(setup.input<std::int64_t>("coins")),
        before_(setup.previous<std::int64_t>("coins")),
        reward_(setup.reward()) {}

  void step(const envrack::Lanes& lanes) const {
    for (const std::size_t i : lanes) {
      lanes[reward_][i] = static_cast<double>(lanes[now_][i] - lanes[before_][i]);
    }
  }

 private:
  envrack::Input<std::int64_t> now_, before_;
  envrack::Output<double> reward_;
};

ENVRACK_PLUGIN(CoinMaze, CoinsFound)
