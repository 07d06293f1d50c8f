#include <opencv2/imgproc.hpp>
#include <parlane/adapters/opencv.hpp>

int main() {
  parlane::opencv::lend_threads();

  const cv::Mat colour(1080, 1920, CV_8UC3, cv::Scalar::all(7));
  cv::Mat grey;
  cv::cvtColor(colour, grey, cv::COLOR_BGR2GRAY);
  return cv::countNonZero(grey != 7) == 0 ? 0 : 1;
}
