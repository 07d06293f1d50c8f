// The code of docs/tasks.md.
#include <atomic>
#include <cstdio>
#include <numeric>
#include <parlane/parlane.hpp>
#include <vector>

namespace {

long sum(const int* first, const int* last) {
  if (last - first <= 1000) return std::accumulate(first, last, 0L);
  const int* middle = first + (last - first) / 2;
  long left = 0;
  long right = 0;
  parlane::parallel_invoke([&] { left = sum(first, middle); }, [&] { right = sum(middle, last); });
  return left + right;
}

struct node {
  bool is_wanted = false;
  std::vector<node> children;
};

void visit(const node& at, parlane::task_scope& scope, std::atomic<const node*>& found) {
  if (at.is_wanted) {
    found = &at;
    scope.cancel();
  }
  for (const node& child : at.children) scope.run([&] { visit(child, scope, found); });
}

const node* find(const node& root) {
  std::atomic<const node*> found{nullptr};
  parlane::task_scope scope;
  visit(root, scope, found);
  scope.wait();
  return found;
}

}  // namespace

int main() {
  const std::vector<int> twos(100000, 2);
  node root;
  root.children.resize(50);
  for (node& child : root.children) child.children.resize(50);
  node& wanted = root.children[20].children[30];
  wanted.is_wanted = true;
  if (sum(twos.data(), twos.data() + twos.size()) == 200000 && find(root) == &wanted) return 0;
  std::puts("an example gave a wrong result");
  return 1;
}
