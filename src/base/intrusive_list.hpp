#pragma once

namespace sluice::detail {

/// Derive from this to be in an `intrusive_list`; once for each `Tag`, to be in several.
template <class Tag>
class list_link {
 public:
  // NOLINTBEGIN(bugprone-crtp-constructor-accessibility): a list has a bare link for its ends.
  list_link() = default;
  list_link(const list_link&) = delete;
  // NOLINTEND(bugprone-crtp-constructor-accessibility)
  list_link& operator=(const list_link&) = delete;
  ~list_link() { unlink(); }

  bool is_linked() const noexcept { return next_ != this; }

  void unlink() noexcept {
    previous_->next_ = next_;
    next_->previous_ = previous_;
    previous_ = next_ = this;
  }

 private:
  template <class, class>
  friend class intrusive_list;

  list_link* previous_ = this;
  list_link* next_ = this;
};

/// A doubly linked list that neither allocates nor owns. A member can leave without knowing the list.
template <class T, class Tag = T>
class intrusive_list {
  using link = list_link<Tag>;

 public:
  bool empty() const noexcept { return !ends_.is_linked(); }

  void push_back(link& member) noexcept {
    member.previous_ = ends_.previous_;
    member.next_ = &ends_;
    ends_.previous_->next_ = &member;
    ends_.previous_ = &member;
  }

  /// Null when the list is empty.
  T* pop_front() noexcept {
    if (empty()) return nullptr;
    link* front = ends_.next_;
    front->unlink();
    return static_cast<T*>(front);
  }

  /// Moves every member of `other` to the back of this list.
  void splice(intrusive_list& other) noexcept {
    if (other.empty()) return;
    other.ends_.next_->previous_ = ends_.previous_;
    other.ends_.previous_->next_ = &ends_;
    ends_.previous_->next_ = other.ends_.next_;
    ends_.previous_ = other.ends_.previous_;
    other.ends_.previous_ = other.ends_.next_ = &other.ends_;
  }

  /// Visits those that are members now. `visit` may add and remove any.
  template <class Visit>
  void for_each(Visit visit) {
    intrusive_list unvisited;
    unvisited.splice(*this);
    while (T* member = unvisited.pop_front()) {
      push_back(*member);
      visit(*member);
    }
  }

 private:
  link ends_;
};

}  // namespace sluice::detail
